"""The rules of checker play, as compiled kernels over arrays of boards."""
