"""The interactive game: one controller and two views."""
