"""The Training tab: starting a run, and watching it."""
