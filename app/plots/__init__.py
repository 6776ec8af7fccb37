"""Drawing a `Figure` with pyqtgraph, on screen and into files."""
