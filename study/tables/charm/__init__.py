"""A checkout of the data published with the CHARM paper, or other data in its layout."""
