"""Mathematics on arrays and data frames."""
