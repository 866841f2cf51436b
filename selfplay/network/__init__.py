"""How a board is scored: its features, the network, and the weights file."""
