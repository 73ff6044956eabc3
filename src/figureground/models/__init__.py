"""Users' models, our networks and the run folder."""
