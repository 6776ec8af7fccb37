"""The commands that fit, reproduce and ask the models."""
