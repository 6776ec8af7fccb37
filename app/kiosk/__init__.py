"""The participant screens."""
