"""The Participants tab."""
