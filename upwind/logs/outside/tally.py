"""What could not be read, and what the user should know about the reading."""

from collections import Counter, defaultdict
from pathlib import Path

EXAMPLES = 3  # for each file
MAX_NOTES = 40


class Tally:
    def __init__(self) -> None:
        self.skipped: Counter[Path] = Counter()  # rows, messages or frames
        self.examples: defaultdict[Path, list[str]] = defaultdict(list)
        self._repeats: Counter[Path] = Counter()
        self._notes: dict[str, None] = {}

    def skip(self, path: Path, why: str, count: int = 1) -> None:
        self.skipped[path] += count
        if len(self.examples[path]) < EXAMPLES:
            self.examples[path].append(why)

    def repeated(self, path: Path, count: int) -> None:
        """One sensor's readings whose time was taken. The same rows repeat for each sensor of a file."""
        self._repeats[path] = max(self._repeats[path], count)

    @property
    def total(self) -> int:
        return self.skipped.total() + self._repeats.total()

    def note(self, text: str) -> None:
        if len(self._notes) < MAX_NOTES:
            self._notes[text] = None

    def notes(self) -> tuple[str, ...]:
        examples = [f"{path.name}, {why}" for path, whys in self.examples.items() for why in whys]
        examples += [
            f"{path.name}, rows that repeat a time: {count}" for path, count in self._repeats.items()
        ]
        return (*examples[:MAX_NOTES], *self._notes)
