"""Reading the video that a researcher brings: its frames, its sound and its table of steps."""
