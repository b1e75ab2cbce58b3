"""A training recipe: the YAML file that `upwind train` takes."""

from collections.abc import Sequence
from pathlib import Path
from typing import Annotated, Any, Literal, Self

from pydantic import Field, model_validator

from upwind.controller.errors import InputError
from upwind.controller.neural.weights import Design
from upwind.controller.schema import NonNegative, Number, Positive, Settings
from upwind.files.named import SHIPPED, find_file, folder_of
from upwind.files.yaml_file import read_yaml
from upwind.sim.settings import Range, Share
from upwind.sim.tasks.weather import CONDITIONS, Condition

MAX_ROLLOUT = 20_000_000  # steps times units, which is about 2 GB for a GRU

Start = Annotated[Number, Field(ge=0.5, le=9)]


class PpoSettings(Settings):
    agents: Annotated[int, Field(ge=2, le=16_384)] = 512
    horizon: Annotated[int, Field(ge=2, le=1024)] = 32  # steps in a rollout, and how far back gradients reach
    epochs: Annotated[int, Field(ge=1, le=100)] = 2
    minibatches: Annotated[int, Field(ge=1, le=1024)] = 4
    learning_rate: Annotated[Positive, Field(le=1)] = 2e-3  # it falls to 0 in a straight line
    discount: Share = 0.99
    gae: Share = 0.95
    clip: Share = 0.2
    entropy: NonNegative = 0.005
    value: NonNegative = 0.5
    guessing: NonNegative = 0.0  # weight of the error with which the memory guesses the critic's hints
    gradient_norm: Positive = 0.5
    reward_scale: Positive = 1.0


class FlySettings(Settings):
    conditions: Annotated[list[Condition], Field(min_length=1, max_length=100)] = list(CONDITIONS)
    # Rows of a share of the training, and the nearest and farthest start by then, in metres along x.
    curriculum: Annotated[list[tuple[Share, Start, Start]], Field(min_length=1, max_length=100)] = [
        (0.0, 1.0, 2.0),
        (0.15, 1.0, 8.5),
        (0.4, 4.0, 8.5),
    ]
    off_odour_penalty: NonNegative = 0.0  # a step; the paper's 5/30 discourages casting


class RoverSettings(Settings):
    # Configs, each with its share of the sites.
    sites: Annotated[dict[str, Positive], Field(min_length=1, max_length=100)] = {"field": 1.0}
    speeds: Range | None = None  # m/s, log-uniform; else each config's own

    @model_validator(mode="after")
    def _moves(self) -> Self:
        if self.speeds and not 0.02 <= self.speeds[0] <= self.speeds[1] <= 30:
            raise ValueError("speeds must be between 0.02 and 30 m/s")
        return self


class Recipe(Settings):
    version: Literal[1] = 1
    task: Literal["fly", "rover"]
    network: Design = Design()
    steps: Annotated[int, Field(ge=1, le=10**12)]
    validations: Annotated[int, Field(ge=1, le=10_000)] = 20  # each is also a checkpoint
    validation_episodes: Annotated[int, Field(ge=1, le=100_000)] = 3840
    ppo: PpoSettings = PpoSettings()
    fly: FlySettings = FlySettings()
    rover: RoverSettings = RoverSettings()

    @property
    def _other_task(self) -> str:
        return "rover" if self.task == "fly" else "fly"

    def written_out(self) -> dict[str, Any]:
        """With every default that applies."""
        return self.model_dump(mode="json", exclude={self._other_task})

    @model_validator(mode="after")
    def _is_consistent(self) -> Self:
        other = self._other_task
        if getattr(self, other) != type(self).model_fields[other].default:
            raise ValueError(f"{other}: these settings do nothing when the task is {self.task}")
        if self.ppo.agents * self.ppo.horizon * self.network.units > MAX_ROLLOUT:
            raise ValueError(f"ppo.agents x ppo.horizon x network.units may be at most {MAX_ROLLOUT:,}")
        return self


def load_recipe(source: str | Path, overrides: Sequence[str] = ()) -> Recipe:
    """Read a YAML file, or a shipped recipe by its bare name."""
    path = find_file(source, SHIPPED / "recipes", ".yaml", "recipe")
    document = read_yaml(path)
    if not isinstance(document.data, dict) or "arena" in document.data:
        raise InputError(
            f"{path}: a recipe holds 'task' and 'steps'. To train for a robot's config, "
            f"use: upwind train rover --set 'rover.sites={{{path}: 1}}'"
        )
    for override in overrides:
        document.override(override)
    recipe = document.validate(Recipe)
    folder = folder_of(path)
    sites = {
        str(folder / name) if Path(name).suffix else name: share for name, share in recipe.rover.sites.items()
    }
    return recipe.model_copy(update={"rover": recipe.rover.model_copy(update={"sites": sites})})
