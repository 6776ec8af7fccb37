"""The Visit page: an outline of the visit, beside a form for the chosen step."""
