"""The files that a config names. Most are read into it, so that a log replays without them."""

import base64
from contextlib import suppress
from pathlib import Path
from typing import Any

from upwind.controller.errors import InputError, suggest
from upwind.files.opening import read_small_file
from upwind.files.yaml_file import Document
from upwind.home import read_home

SHIPPED = Path(__file__).parents[1] / "configs"
DEFAULT_WEIGHTS = "rover"
MAX_WEIGHTS_BYTES = 8_000_000


def find_file(source: str | Path, shipped: Path, suffix: str, noun: str, folder: Path = Path()) -> Path:
    """A user's file in `folder`, or else, for a bare name, one in `shipped`."""
    path = folder / source
    if str(source) != path.stem or path.is_file():
        return path
    names = sorted(file.stem for file in shipped.glob(f"*{suffix}"))
    if path.stem not in names:
        raise InputError(f"{source}: no such file or shipped {noun}; {suggest(path.stem, names)}")
    return shipped / f"{source}{suffix}"


def folder_of(path: Path) -> Path:
    """What the paths in a file are relative to. In a shipped file they can only have come from --set."""
    return Path() if path.is_relative_to(SHIPPED) else path.parent


def read_weights(source: str | Path, folder: Path = Path()) -> bytes:
    path = find_file(source, SHIPPED / "weights", ".safetensors", "network", folder)
    return read_small_file(path, MAX_WEIGHTS_BYTES, f"{MAX_WEIGHTS_BYTES // 10**6} MB, the limit for weights")


def read_named_files(document: Document, folder: Path) -> None:
    """Anything malformed is left for validation to refuse."""
    data = document.data
    arena, policy = (_section(data, key) for key in ("arena", "policy"))
    with suppress(KeyError, TypeError):
        recording = data["world"]["wind"]["recording"]
        recording["file"] = str((folder / recording["file"]).absolute())
    if isinstance(policy.get("home"), str):
        policy |= read_home(folder / policy["home"], document.name)
    try:
        if isinstance(arena.get("map"), str):
            from upwind.files.ros_map import read_ros_map

            key = "arena.map"
            arena["map"] = read_ros_map(folder / arena["map"])
        if policy.get("name") == "rnn" and isinstance(name := policy.get("weights", DEFAULT_WEIGHTS), str):
            key = "policy.weights"
            policy["weights"] = {
                "name": name,
                "packed": base64.b64encode(read_weights(name, folder)).decode(),
            }
    except InputError as error:
        raise InputError(f"{document.name}: {key}: {error}") from None


def _section(data: dict[str, Any], key: str) -> dict[str, Any]:
    return data[key] if isinstance(data.get(key), dict) else {}
