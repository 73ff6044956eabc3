"""Names from users' files, made safe to print."""


def visible(text: str) -> str:
    """With escape sequences and other unprintable characters spelled out. Line breaks stay."""
    return "".join(c if c.isprintable() or c == "\n" else ascii(c)[1:-1] for c in text)
