"""What a researcher writes: settings, questions and wording."""
