"""Reading a case from YAML, with the pictures that it names."""

from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Annotated, Any

import numpy as np
from pydantic import Field

from upwind.controller.errors import InputError
from upwind.controller.schema import Number, Settings
from upwind.files.named import SHIPPED, find_file, folder_of
from upwind.files.opening import require_on_disk
from upwind.files.yaml_file import Document, read_yaml
from upwind.sim.lattice.case import Case, Count

CASES = SHIPPED / "lattice"
MAX_PIXELS = 2_000_000_000  # in all of a file's frames
MAX_READINGS = 200_000_000  # frames times sites
ALWAYS = 0.98  # of frames: a pixel that is bright in more is a speck on the lens or the wall


class _MovieFile(Settings):
    file: Path
    source_pixel: tuple[Annotated[Count, Field(ge=0)], Annotated[Count, Field(ge=0)]]  # column, row
    threshold: Number
    pixels_per_step: Count = 1
    frames_per_step: Any = 1
    shuffled: Any = False


class _WithMovieFile(Settings):
    movie: _MovieFile


def load_case(source: str | Path, overrides: Sequence[str] = ()) -> Case:
    """Read a YAML file, or a shipped case by its bare name. Overrides read `key.path=value`."""
    path = find_file(source, CASES, ".yaml", "case")
    document = read_yaml(path)
    if not isinstance(document.data, dict):
        raise InputError(f"{path}: a case holds keys and values, at least 'size' and 'model'")
    for override in overrides:
        document.override(override)
    data = document.data
    if isinstance(data.get("mask"), str) and any(map(str.isalpha, Path(data["mask"]).suffix)):
        data["mask"] = _upright(next(_pictures(folder_of(path) / data["mask"])) > 127)
    if data.get("movie") is not None:
        if "source" in data:
            raise InputError(f"{document.place_of(('source',))}: source: movie.source_pixel sets it")
        given = Document(document.name, {"movie": data["movie"]}, document.places).validate(_WithMovieFile)
        movie = given.movie
        frames, data["source"] = read_movie(
            folder_of(path) / movie.file, movie.source_pixel, movie.threshold, movie.pixels_per_step
        )
        data["movie"] = {"frames": frames} | movie.model_dump(include={"frames_per_step", "shuffled"})
    return document.validate(Case)


def read_movie(
    path: Path, source_pixel: tuple[int, int], threshold: float, pixels_per_step: int
) -> tuple[Any, tuple[int, int]]:
    """Where there is smoke, by frame, x and y, and the source's site. Each site reads one pixel."""
    (column, row), step = source_pixel, pixels_per_step
    frames: list[Any] = []
    for picture in _pictures(path):
        if row >= picture.shape[0] or column >= picture.shape[1]:
            raise InputError(
                f"{path}: source_pixel is outside its {picture.shape[1]} x {len(picture)} pixels"
            )
        frames.append(_upright(picture[row % step :: step, column % step :: step] > threshold))
        if frames[-1].shape != frames[0].shape:
            raise InputError(f"{path}: frame {len(frames)} differs in size from the first")
        if len(frames) * frames[0].size > MAX_READINGS:
            raise InputError(f"{path}: frames times sites exceed {MAX_READINGS:,}; raise pixels_per_step")
    smoke = np.array(frames)
    smoke &= smoke.mean(axis=0) <= ALWAYS
    if not smoke.any():
        raise InputError(f"{path}: at no site does the grey level pass {threshold:g} and come back")
    return smoke, (column // step, smoke.shape[2] - 1 - row // step)


def _upright(picture: Any) -> Any:
    """From rows downwards, to x rightwards and y upwards."""
    return picture[::-1].T


def _pictures(path: Path) -> Iterator[Any]:
    """Each frame's grey levels."""
    from PIL import Image, ImageSequence

    require_on_disk(path)
    try:
        with Image.open(path) as image:
            if image.width * image.height * getattr(image, "n_frames", 1) > MAX_PIXELS:
                raise InputError(f"{path}: it has more than {MAX_PIXELS:,} pixels, the limit")
            for frame in ImageSequence.Iterator(image):
                yield np.asarray(frame if frame.mode.startswith(("I", "F")) else frame.convert("L"))
    except (OSError, EOFError, Image.DecompressionBombError) as error:
        reason = getattr(error, "strerror", None) or "it cannot be read as a GIF, PNG or TIFF"
        raise InputError(f"{path}: {reason}") from None
