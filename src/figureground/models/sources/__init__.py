"""One loader for each form of MODEL."""
