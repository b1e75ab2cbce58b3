"""The searcher's operations one at a time, for Python to call."""

from upwind.controller.kernels import kernel
from upwind.controller.lattice import belief, policies
from upwind.controller.lattice.mind import Knowledge, Mind


@kernel
def begin(knows: Knowledge, mind: Mind, site: int, hit: int) -> None:
    policies.begin(knows, mind, site, hit)


@kernel
def choose(knows: Knowledge, mind: Mind, luck: float) -> int:
    return policies.choose(knows, mind, luck)


@kernel
def advance(knows: Knowledge, mind: Mind, move: int, hit: int) -> None:
    """No block is dropped, since the caller's hits need not follow the model."""
    policies.advance(knows, mind, move, hit, 0.0, 0.0)


@kernel
def entropy(mind: Mind) -> float:
    return float(belief.entropy(mind, 0))
