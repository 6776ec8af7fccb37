"""MOBT, with one reward for everyone, on a study or a table: fits, predictions and experiments."""
