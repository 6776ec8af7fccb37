"""The error that users are meant to read."""


class ModelError(ValueError):
    """Data or a saved file that a model cannot use. The message names the cause."""
