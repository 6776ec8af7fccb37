"""A study's design as it is being edited. Nothing here needs a screen."""
