"""One reader a format, and what they share. `data.read` chooses among them."""
