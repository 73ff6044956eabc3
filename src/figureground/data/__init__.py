"""The example type, and one reader a format."""
