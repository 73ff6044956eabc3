"""Benchmarks as seeded index tables over raw material."""
