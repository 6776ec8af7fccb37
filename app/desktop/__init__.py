"""Atrium in the desktop's menu, and a study's kiosk at log-in. Both are for this account only."""
