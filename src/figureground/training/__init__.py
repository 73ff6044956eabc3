"""The one training loop, with selection and resuming."""
