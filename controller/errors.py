"""The error that stands for a user's mistake, and parts of its messages."""

from collections.abc import Iterable
from difflib import get_close_matches
from pathlib import PurePath
from traceback import walk_tb


class InputError(ValueError):
    """A bad config, file or argument. Its message names the cause and the place, and is shown as it is."""


def suggest(name: str, valid: Iterable[str]) -> str:
    """The end of a message about a wrong name: the nearest valid one, or else all of them."""
    by_folded = {choice.casefold(): choice for choice in valid}
    nearest = get_close_matches(name.casefold(), by_folded, n=1)
    if nearest:
        return f"did you mean '{by_folded[nearest[0]]}'?"
    return f"choose from {', '.join(by_folded.values())}" if by_folded else "there are none to choose from"


def place_of(error: Exception) -> str:
    """The file and line to look at: the last in the plug-in that raised it, or else the last of all."""
    frames = [
        (frame.f_globals.get("__name__", ""), frame, line) for frame, line in walk_tb(error.__traceback__)
    ]
    blamed = next((module for module, _, _ in frames if not module.startswith("upwind.")), frames[-1][0])
    frame, line = next((frame, line) for module, frame, line in reversed(frames) if module == blamed)
    return f"{PurePath(frame.f_code.co_filename).name}, line {line}"
