"""A search problem on a lattice, as its YAML file gives it."""

import math
from typing import Annotated, Any, Literal, NamedTuple, Self

import numpy as np
from numpy.typing import NDArray
from pydantic import Field, InstanceOf, PlainValidator, field_validator, model_validator

from upwind.controller.schema import Number, Positive, Settings
from upwind.controller.vergassola import correlation_length

MAX_STEPS = 1_000_000
MAX_CLASSES = 32

Place = Annotated[tuple[Number, ...], Field(min_length=1, max_length=3)]
Count = Annotated[int, Field(strict=True, ge=1)]
Side = Annotated[Count, Field(le=10**7)]
Speed = Annotated[Number, Field(ge=-1000, le=1000)]
Moderate = Annotated[Positive, Field(ge=1e-6, le=1e9)]


class Bits(NamedTuple):
    """An array of truth values that can be hashed, and is small to send to a worker."""

    shape: tuple[int, ...]
    packed: bytes

    @classmethod
    def of(cls, values: Any) -> "Bits":
        return cls(np.shape(values), np.packbits(np.asarray(values, bool)).tobytes())

    def unpacked(self) -> NDArray[np.bool_]:
        bits = np.unpackbits(np.frombuffer(self.packed, np.uint8), count=math.prod(self.shape))
        return bits.view(bool).reshape(self.shape)

    def __repr__(self) -> str:
        return f"Bits({self.shape})"


def _mask(given: Any) -> Bits:
    if isinstance(given, Bits):
        return given
    if isinstance(given, np.ndarray) and 1 <= given.ndim <= 3 and given.size and given.dtype.kind in "biuf":
        return Bits.of(given)
    rows = given.split() if isinstance(given, str) else []
    if not rows or set("".join(rows)) - set(".#") or len(set(map(len, rows))) > 1:
        raise ValueError("should be an image file, or equally long rows of '.' for open and '#' for closed")
    return Bits.of(np.array([list(row) for row in rows[::-1]]).T == ".")


class Model(Settings):
    """The advection-diffusion model of the mean hits in a step. Lengths are in steps, and so are times."""

    emission: Moderate  # R
    lifetime: Moderate  # tau
    diffusivity: Moderate = 1.0  # D
    wind: tuple[Speed, ...] | None = None  # the vector that the air moves along
    radius: Moderate = 0.5  # the searcher's, a
    dimensions: Annotated[Count, Field(le=3)] | None = None  # that the gas spreads in; the lattice's if none

    @property
    def speed(self) -> float:
        return math.hypot(*self.wind or ())

    @property
    def length(self) -> float:
        return correlation_length(self.diffusivity, self.lifetime, self.speed)


class Movie(Settings):
    """Where a recorded plume had smoke, by frame, x and y."""

    frames: InstanceOf[Bits]
    frames_per_step: Annotated[Count, Field(le=1_000_000)] = 1
    shuffled: bool = False  # each step takes a frame at random, so that hits are independent

    @field_validator("frames", mode="before")
    @classmethod
    def _pack(cls, given: Any) -> Bits:
        frames = given if isinstance(given, Bits) else Bits.of(given)
        if len(frames.shape) != 3 or not frames.shape[0]:
            raise ValueError("should be an array by frame, x and y")
        return frames


class Case(Settings):
    version: Literal[1] = 1
    size: Annotated[tuple[Side, ...], Field(min_length=1, max_length=3)] | None = None
    lattice: Literal["square", "triangular", "hexagonal"] = "square"
    boundary: Literal["square", "circle", "triangle"] = "square"
    mask: Annotated[Bits, PlainValidator(_mask)] | None = None
    stay: bool = False
    model: Model | None = None  # the searcher's; measured from the movie if none
    truth: Model | None = None  # the world's, where the searcher's is wrong
    movie: Movie | None = None
    hit_classes: Annotated[Count, Field(ge=2, le=MAX_CLASSES)] | None = None
    start: Place | None = None
    random_start: bool = False
    source: Place | None = None
    first_hit: bool = True
    max_steps: Annotated[Count, Field(le=MAX_STEPS)] = 10_000
    stop_entropy: Positive | None = None  # bits
    stop_when_stuck: bool = False

    @property
    def extent(self) -> tuple[int, ...]:
        """The size, which a movie or a mask may give instead."""
        if self.movie:
            return self.movie.frames.shape[1:]
        return self.size or (self.mask.shape if self.mask else ())

    @model_validator(mode="after")
    def _fit_together(self) -> Self:
        dimensions = len(self.extent)
        if not dimensions:
            raise ValueError("give a size, a mask or a movie")
        if not (self.model or self.movie):
            raise ValueError("give a model or a movie")
        if self.start and self.random_start:
            raise ValueError("give start or random_start, not both")
        if dimensions != 2 and (self.lattice != "square" or self.boundary == "triangle"):
            raise ValueError("triangles and hexagons need two dimensions")
        if self.movie:
            if self.truth or self.size or self.lattice != "square" or self.hit_classes not in (None, 2):
                raise ValueError("a movie sets the truth, size, lattice and hit_classes itself")
            if not self.source:
                raise ValueError("a movie needs its source")
        vectors = {"start": self.start, "source": self.source, "mask": self.mask and self.mask.shape}
        for name, model in (("model", self.model), ("truth", self.truth)):
            vectors[f"{name}.wind"] = model.wind if model else None
            if model and (model.dimensions or dimensions) < 3 and model.length <= model.radius:
                raise ValueError(
                    f"{name}: the correlation length, {model.length:.3g}, should exceed the radius"
                )
        for name, vector in vectors.items():
            if vector and len(vector) != dimensions:
                raise ValueError(f"{name}: should have {dimensions} dimensions, like the lattice")
        return self
