"""Errors, seeds, safe writes and progress."""
