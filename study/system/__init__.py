"""What differs between Linux, Windows and macOS: clocks, files and processes."""
