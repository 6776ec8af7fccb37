"""Keeping a kiosk running all day: restarts, backups and the display."""
