"""The CHARM paper's own model and statistics."""
