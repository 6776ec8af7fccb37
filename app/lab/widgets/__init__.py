"""The parts that the tabs share."""
