"""The last step of an import: storing a checked table, or one of Atrium's own exports."""
