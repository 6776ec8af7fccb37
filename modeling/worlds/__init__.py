"""Small worlds with known rewards, and simulated teachers."""
