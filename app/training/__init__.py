"""Training a policy on a reward that is learned, as it trains, from the study's answers."""
