"""How the reward is estimated: its parameters, likelihood and priors, and each person's part."""
