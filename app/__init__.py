"""The windows and the command line: the only place that joins studies to models."""
