def lab() -> None:
    pass
