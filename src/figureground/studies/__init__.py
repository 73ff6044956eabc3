"""Studies: what to train, running the jobs, and what the results say."""
