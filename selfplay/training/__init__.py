"""How a network learns: recipes, self-play, and the run directory."""
