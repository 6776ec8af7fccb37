"""One reward from all the answers of a study or a table: reading them, fitting, and predicting."""
