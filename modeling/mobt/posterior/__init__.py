"""MOBT's posterior: its prior and density, its modes, and what its draws identify."""
