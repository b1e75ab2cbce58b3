"""Policies, looked up by name. Other packages add theirs to the `upwind.policies` entry points."""

from typing import TYPE_CHECKING, Any

from upwind.controller.homing.settings import REMEMBERED
from upwind.controller.registry import Registry

if TYPE_CHECKING:
    from upwind.controller.policies.base import Policy

POLICIES: "Registry[Policy]" = Registry(
    "policy",
    "upwind.policies",
    {
        "corridor": "upwind.controller.policies.corridor:Corridor",
        "forage": "upwind.controller.policies.forage:Forage",
        "homing": "upwind.controller.policies.homing:Homing",
        "infotaxis": "upwind.controller.policies.infotaxis:Infotaxis",
        "infotaxis-classic": "upwind.controller.policies.infotaxis_classic:ClassicInfotaxis",
        "lawnmower": "upwind.controller.policies.lawnmower:Lawnmower",
        "levy": "upwind.controller.policies.levy:Levy",
        "rnn": "upwind.controller.policies.rnn:Rnn",
        "spiral": "upwind.controller.policies.spiral:Spiral",
        "surge-cast": "upwind.controller.policies.surge_cast:SurgeCast",
        "wallraff": "upwind.controller.policies.wallraff:Wallraff",
    },
)


def homes(name: str) -> bool:
    """Whether a policy returns home, rather than searching for a source."""
    return "home" in POLICIES.load(name).Settings.model_fields


def switched(old: Any, name: str) -> dict[str, Any]:
    """A config's `policy` with another one chosen. Only the memory of home carries over."""
    keeps = isinstance(old, dict) and name in POLICIES.names() and homes(name)
    return {"name": name} | {key: old[key] for key in REMEMBERED if keeps and key in old}
