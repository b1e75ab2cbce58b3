"""The controller as programs use it."""

from upwind.config import Config, require_loaded
from upwind.controller.core import Core


class Controller(Core):
    """Call `step` with each tick's samples; read `status`, `reason` and `estimate` afterwards.

    It is deterministic given config, seed and samples. Everything is compiled by the time this returns.
    """

    def __init__(self, config: Config, seed: int = 0) -> None:
        require_loaded(config)
        self.config = config
        self.seed = int(seed)
        with config.blamed():
            super().__init__(config.for_controller(), self.seed)
