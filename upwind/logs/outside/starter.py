"""A config to start from, for logs that were given none."""

import json
from collections.abc import Iterator, Sequence
from itertools import zip_longest
from pathlib import Path

from upwind.logs.outside.contents import Draft, draft_for, quoted
from upwind.plain_text import plain

_WIND_HELP = (
    "# A wind's convention is never guessed. Choose each value, then remove the # here and under sensors."
)


def starter(paths: Sequence[Path]) -> tuple[dict[str, dict[str, str]], str]:
    """What each file's columns or topics hold, and the config as YAML."""
    draft = draft_for(paths)
    return draft.found, "".join(f"{line}\n" for line in _lines(draft))


def _lines(draft: Draft) -> Iterator[str]:
    for file, columns in draft.found.items():
        yield _comment(f"{file} holds:")
        width = min(max(map(len, columns)), 40)
        yield from (_comment(f"  {name:{width}}  {holds}") for name, holds in columns.items())
    if draft.pose or draft.gas or draft.wind or draft.captures:
        yield "# The config below goes by those names. Check each line."
    else:
        yield "# None of these looks like gas, wind or a pose, so fill in the section 'log' below."
    (xmin, ymin), (xmax, ymax) = draft.corners or [(-5.0, -5.0), (5.0, 5.0)]
    margin = max(0.1 * max(xmax - xmin, ymax - ymin), 0.1)
    bounds = ", ".join(f"{edge:.2f}" for edge in (xmin - margin, ymin - margin, xmax + margin, ymax + margin))
    origin = f", origin: {list(draft.origin)}" if draft.origin else ""
    yield f"arena: {{bounds: [{bounds}]{origin}}}  # metres; where the source may be"
    yield "# wind: {toward_deg: 90, speed: 0.5}  # if none is logged; counter-clockwise from +x"
    noses = [f"nose{number}" if len(draft.gas) > 1 else "nose" for number in range(1, len(draft.gas) + 1)]
    yield "sensors:  # falls_with_gas is true for a resistance, and for raw SGP30 counts"
    for nose, found_as in zip_longest(noses or ["nose"], draft.gas):
        falls = json.dumps(found_as in draft.in_ohms)
        yield f"  {nose}: {{measures: gas, kind: mox, falls_with_gas: {falls}, warmup_s: 0}}"
    if draft.wind:
        yield "  # vane: {measures: wind}"
    for number, (_, sensor, _) in enumerate(draft.captures, 1):
        yield f"  device{number}: {{measures: {sensor}, port: unused{number}}}}}"
    yield "log:"
    usual_time = next(iter(draft.times.values()), None)
    if usual_time:
        yield f"  time: {{{usual_time}}}"

    def source(file: str, keys: str) -> str:
        own_time = (
            f", time: {{{draft.times[file]}}}" if draft.times.get(file, usual_time) != usual_time else ""
        )
        return f"{{{keys}{own_time}}}"

    if draft.pose:
        yield f"  pose: {source(*draft.pose)}"
    yield "  gas:" if noses else "  # gas: {nose: COLUMN OR TOPIC}"
    yield from (f"    {nose}: {source(*gas)}" for nose, gas in zip(noses, draft.gas.values(), strict=True))
    if draft.wind:
        yield f"  {_WIND_HELP}"
        yield f"  # wind: {{vane: {source(*draft.wind)}}}"
    if draft.captures:
        yield "  captures:"
    for number, (file, _, clock) in enumerate(draft.captures, 1):
        yield f"    device{number}: {{file: {quoted(file)}, {clock}}}"


def _comment(text: str) -> str:
    return f"# {plain(text[:200])}"
