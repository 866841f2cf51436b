"""The two kinds of failure that are reported without a traceback."""


class InputError(ValueError):
    """Something that the user gave cannot be used. The message names the cause."""


class RunError(RuntimeError):
    """Sound input, but the work could not be finished: a lost helper program, a diverged run."""
