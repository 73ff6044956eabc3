"""The public verbs and loaders, composed from the layers below."""
