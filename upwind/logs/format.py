"""The mission log's format: MCAP, with a JSON schema for each channel. docs/formats.md describes it."""

from typing import Any

from upwind.controller.samples import Event, Gas, Pose, Sample, Wind

FORMAT_VERSION = 1
# The kinds of mission log that replay writes. Bags, captures and logs taken together count as tables.
TABLE, SURVEY = "table", "survey"

_SAMPLE_TYPES: dict[str, Any] = {"gas": Gas, "wind": Wind, "pose": Pose, "event": Event}
_TYPE_NAMES = {kind: name for name, kind in _SAMPLE_TYPES.items()}
_TEXT_FIELDS = {"sensor", "name", "source", "detail"}

_NUMBER, _TEXT = {"type": "number"}, {"type": "string"}
_READING = {"anyOf": [_NUMBER, {"enum": ["NaN", "Infinity", "-Infinity"]}]}


def _object(**properties: Any) -> dict[str, Any]:
    return {"type": "object", "properties": properties, "required": list(properties)}


_COMMAND = _object(v=_NUMBER, w=_NUMBER)
_SAMPLE = {
    "type": "object",
    "required": ["type", "t"],
    "properties": {"type": {"enum": list(_SAMPLE_TYPES)}}
    | {key: _TEXT if key in _TEXT_FIELDS else _READING for kind in _TYPE_NAMES for key in kind._fields},
}
SCHEMAS = {
    "/mission": _object(
        format_version={"type": "integer"},
        upwind_version=_TEXT,
        kind=_TEXT,
        seed={"type": "integer"},
        config={"type": "object"},
        weights_sha256={"type": ["string", "null"]},
    ),
    "/samples": _object(t=_NUMBER, samples={"type": "array", "items": _SAMPLE}),
    "/command": _object(t=_NUMBER, decided=_COMMAND, sent=_COMMAND),
    "/estimate": _object(t=_NUMBER, x=_NUMBER, y=_NUMBER, radius95=_NUMBER),
    "/event": _object(t=_READING, name=_TEXT, source=_TEXT, detail=_TEXT),
    "/result": _object(status=_TEXT, time_s=_NUMBER, path_m=_NUMBER),
}


def encode_sample(sample: Sample) -> dict[str, Any]:
    return dict(zip(sample._fields, sample, strict=True), type=_TYPE_NAMES[type(sample)])


def decode_sample(fields: dict[str, Any]) -> Sample:
    kind = _SAMPLE_TYPES[fields["type"]]
    sample: Sample = kind(*[(str if key in _TEXT_FIELDS else float)(fields[key]) for key in kind._fields])
    return sample


def migrate(mission: dict[str, Any]) -> None:
    """A log writes out every default, so a key that it lacks is newer than it, and gets the old behaviour."""
    match mission:
        case {"config": {"policy": {"name": "spiral"} as policy}}:
            policy.setdefault("explore", None)
