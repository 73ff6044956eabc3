"""Object masks from pretrained models. No label and no audited classifier takes part."""
