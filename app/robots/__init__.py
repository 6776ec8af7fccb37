"""The pipeline that makes robot clips: demonstrate, train, roll out, score and render."""
