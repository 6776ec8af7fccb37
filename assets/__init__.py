"""Files that ship with Atrium: clips, faces, presets and themes."""

from pathlib import Path

ASSETS = Path(__file__).parent
