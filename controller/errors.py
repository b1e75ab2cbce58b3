"""The error that stands for a user's mistake."""

from collections.abc import Iterable
from difflib import get_close_matches


class InputError(ValueError):
    """A bad config, file or argument. Its message names the cause and the place, and is shown as it is."""


def suggest(name: str, valid: Iterable[str]) -> str:
    """The end of a message about a wrong name: the nearest valid one, or else all of them."""
    by_folded = {choice.casefold(): choice for choice in valid}
    nearest = get_close_matches(name.casefold(), by_folded, n=1)
    if nearest:
        return f"did you mean '{by_folded[nearest[0]]}'?"
    return f"choose from {', '.join(by_folded.values())}" if by_folded else "there are none to choose from"
