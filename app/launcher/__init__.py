"""What `run` and `run.cmd` do once they have found a Python: install what is missing, then start.

It runs before anything is installed, so it imports only the standard library.
"""
