"""CHARM: oracles that predict a person's ratings."""
