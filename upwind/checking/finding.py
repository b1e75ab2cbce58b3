"""What a test of one device came to."""

from dataclasses import dataclass, field
from typing import Any, Literal


@dataclass
class Finding:
    test: Literal["listen", "puff", "move"]
    device: str
    ok: bool
    words: str  # what was seen and, if it is wrong, what to do
    figures: dict[str, Any] = field(default_factory=dict)
