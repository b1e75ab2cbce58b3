"""Search policies, looked up by name. Other packages add theirs to the `upwind.policies` entry points."""

from typing import TYPE_CHECKING

from upwind.controller.registry import Registry

if TYPE_CHECKING:
    from upwind.controller.policies.base import Policy

POLICIES: "Registry[Policy]" = Registry(
    "policy",
    "upwind.policies",
    {
        "infotaxis": "upwind.controller.policies.infotaxis:Infotaxis",
        "infotaxis-classic": "upwind.controller.policies.infotaxis_classic:ClassicInfotaxis",
        "spiral": "upwind.controller.policies.spiral:Spiral",
        "surge-cast": "upwind.controller.policies.surge_cast:SurgeCast",
    },
)
