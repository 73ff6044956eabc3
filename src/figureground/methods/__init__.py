"""Training objectives, one a file, behind one protocol."""
