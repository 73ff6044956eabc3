"""Repairing a trained model, so that it reads the object first and the scene second."""
