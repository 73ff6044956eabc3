"""Pages, figures and terminal summaries of saved results."""
