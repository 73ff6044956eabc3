"""Examples, their pictures and masks, and the tables that hold them decoded."""
