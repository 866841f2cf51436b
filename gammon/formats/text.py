"""Making outside text safe to show."""


def printable(text: str) -> str:
    """`text` with every control character but the newline replaced, so it cannot drive a terminal."""
    return "".join(character if character.isprintable() or character == "\n" else "?" for character in text)
