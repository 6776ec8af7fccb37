"""The error that users are meant to read."""


class StudyError(Exception):
    """A fault that the user can mend. The message names the file and the cause."""
