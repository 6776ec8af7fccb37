"""Reading users' files into typed columns."""
