"""The networks that ship with gammon, and their recipes."""
