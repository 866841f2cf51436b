"""Who chooses the plays: baselines, search over any Evaluator, and GNU Backgammon."""
