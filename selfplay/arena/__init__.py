"""How players are measured: luck-adjusted matches, statistics and reports."""
