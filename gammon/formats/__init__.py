"""Positions and plays as text."""
