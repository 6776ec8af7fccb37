"""How many people and clips a study needs, before it runs. Nothing here needs torch."""
