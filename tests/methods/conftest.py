from planted_pairs import plan

__all__ = ["plan"]
