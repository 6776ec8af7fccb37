"""What runs in the window's worker processes. No Qt, and heavy libraries only once needed."""
