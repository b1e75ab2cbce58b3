"""Showing words that came from a device or a user."""

from rich.text import Text


def plain(words: str, style: str = "") -> Text:
    """Neither markup nor a terminal's control codes in `words` take effect."""
    return Text("".join(char if char.isprintable() else ascii(char)[1:-1] for char in words), style)
