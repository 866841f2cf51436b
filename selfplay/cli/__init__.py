"""The `gammon` command. Each module imports torch and numba only when its command runs."""
