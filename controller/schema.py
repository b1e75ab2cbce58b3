"""Building blocks of every settings model."""

import math
from typing import Annotated, Any

from pydantic import AfterValidator, BaseModel, BeforeValidator, ConfigDict, Field, model_validator
from pydantic_core import PydanticCustomError

from upwind.controller.errors import suggest


def _refuse_non_number(value: Any) -> Any:
    if isinstance(value, bool):
        raise ValueError("should be a number, not true or false")
    if isinstance(value, float) and not math.isfinite(value):
        raise ValueError(f"should be a finite number, not {value}")
    return value


def _safe_to_divide_by(value: float) -> float:
    if value < 1e-12:
        raise ValueError(f"should be at least 1e-12 (got {value:g})")
    return value


# Wide enough for UTM coordinates and raw sensor counts, and far from overflow when squared.
Number = Annotated[float, BeforeValidator(_refuse_non_number), Field(ge=-1e12, le=1e12)]
Positive = Annotated[Number, Field(gt=0), AfterValidator(_safe_to_divide_by)]
NonNegative = Annotated[Number, Field(ge=0)]
Point = tuple[Number, Number]
Placement = tuple[Number, Number, Number]  # x, y, yaw


class Settings(BaseModel):
    """Immutable, finite, and strict about keys.

    The string under a field describes it in the manual; docs/reference.py reads it from the source.
    """

    model_config = ConfigDict(extra="forbid", frozen=True, allow_inf_nan=False, defer_build=True)

    @model_validator(mode="before")
    @classmethod
    def _name_the_nearest_key(cls, given: Any) -> Any:
        if isinstance(given, dict) and cls.model_config["extra"] == "forbid":
            for key in given:
                if key not in cls.model_fields:
                    hint = suggest(str(key), cls.model_fields)
                    raise PydanticCustomError(
                        "unknown_key", "unknown key; {hint}", {"key": key, "hint": hint}
                    )
        return given


class Named(Settings):
    """A policy or driver: its name, and settings that its own model checks."""

    model_config = ConfigDict(extra="allow")

    name: str

    @model_validator(mode="before")
    @classmethod
    def _accept_a_bare_name(cls, given: Any) -> Any:
        return {"name": given} if isinstance(given, str) else given

    @property
    def options(self) -> dict[str, Any]:
        return self.model_extra or {}
