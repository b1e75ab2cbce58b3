"""A simulator that shares no code with the product's, and drives it through the public API."""

import math

import numpy as np

from upwind import Config, Controller, Gas, Pose

HOME = np.array([3.0, -2.0])


def linear(*gradients):
    return lambda offset: np.array(gradients, float) @ offset


def homing_config(home, start=(-9.0, 7.0, 0.5), bounds=(-25, -25, 25, 25), policy=(), **changes):
    names = [f"n{index}" for index in range(len(home))]
    return Config.model_validate(
        {
            "arena": {"bounds": bounds},
            "robot": {"start": start},
            "sensors": {name: {"measures": "gas"} for name in names},
            "policy": {"name": "homing", "home": dict(zip(names, home, strict=True)), **dict(policy)},
        }
        | changes
    )


class Site:
    """`field` gives each odour from the offset to home. Noise is added after the lag."""

    def __init__(
        self, field, seed=0, noise=3.0, lag_s=0.0, scale=1.0, offset=0.0, wander=(0.0, 1.0), **config
    ):
        self.field, self.noise, self.scale, self.offset, self.wander = field, noise, scale, offset, wander
        self.rng = np.random.default_rng(seed)
        self.config = homing_config((scale * field(np.zeros(2)) + offset).tolist(), **config)
        self.controller = Controller(self.config, seed)
        self.pose = np.array(self.config.robot.start)
        self.follows = 1 - np.exp(-0.1 / np.maximum(lag_s, 1e-9))
        self.rows = []

    @property
    def error(self):
        return math.dist(self.pose[:2], HOME)

    def run(self, spoil=lambda samples: samples):
        felt = self.field(self.pose[:2] - HOME)
        wandered, kept = np.zeros(len(felt)), math.exp(-0.1 / self.wander[1])
        while not self.controller.finished:
            t = len(self.rows) / 10
            white, slow = self.rng.standard_normal((2, len(felt)))
            wandered = kept * wandered + self.wander[0] * math.sqrt(1 - kept**2) * slow
            felt = felt + self.follows * (self.field(self.pose[:2] - HOME) - felt)
            readings = (self.scale * (felt + wandered + self.noise * white) + self.offset).tolist()
            gases = [Gas(t, name, value) for name, value in zip(self.config.sensors, readings, strict=True)]
            v, w = self.controller.step(t, spoil([Pose(t, *self.pose.tolist()), *gases]))
            self.rows.append([t, *self.pose[:2], *readings])
            self.pose += 0.1 * np.array([v * math.cos(self.pose[2]), v * math.sin(self.pose[2]), w])
        return self.controller.status
