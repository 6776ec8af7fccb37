"""What comparisons can tell, and how well models predict held-out ones."""
