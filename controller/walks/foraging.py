"""A forager that learns by tabular SARSA to turn left, go straight or turn right (Adorisio 2018, ch. 5).

Food is a raster, indexed [y, x], and lengths are in its pixels. The forager eats all under its body, and
senses a thin ring round that. Its state is a sector: that of the food's mean direction, or the richest one.
"""

import math

import numpy as np

from upwind.controller.kernels import Matrix, Matrix32, Vector, compile_kernels, kernel

RADIUS = 5.0
REACH = 1.3 * RADIUS
PATCH = 20 * RADIUS  # across
SECTORS = 6
TURN = math.radians(20)
EPISODE_STEPS = 1500
EXPLORATION = 1e-3
STEP = 0.1 * RADIUS  # ours, since the thesis gives none
LEARNING_RATE = 0.02  # at the thesis's 1 / 1500, most foragers keep the first turns that they try


class Forager:
    def __init__(
        self, rng: np.random.Generator, by_intensity: bool = False, rate: float = LEARNING_RATE
    ) -> None:
        compile_kernels()
        self.values = np.zeros((SECTORS, 3))
        self.by_intensity = by_intensity
        self.rate = rate
        self._rng = rng

    def graze(self, food: Matrix32, body: Vector, steps: int) -> Matrix:
        """Moves `body` (x, y, heading) and takes from `food`. Returns a row a step: x, y and the intake."""
        path, luck = np.empty((steps, 3)), self._rng.random(steps)
        _graze(food, body, self.values, self.by_intensity, self.rate, luck, path)
        return path

    def episode(self, patch: Matrix32) -> Matrix:
        """On a fresh patch, from a random place and heading just inside its rim."""
        side, heading = self._rng.uniform(0, math.tau, 2)
        middle = (len(patch) - 1) / 2
        ray = middle * (1 + 1j) + np.arange(len(patch)) * np.exp(1j * side)
        ray = ray[np.maximum(abs(ray.real - middle), abs(ray.imag - middle)) <= middle]
        start = ray[patch[ray.imag.astype(int), ray.real.astype(int)] > 0][-int(RADIUS)]
        body = np.array([start.real, start.imag, heading])
        return self.graze(patch.copy(), body, EPISODE_STEPS)


def round_patch() -> Matrix32:
    offsets = np.arange(PATCH) - (PATCH - 1) / 2
    return np.asarray(np.hypot(offsets, offsets[:, None]) < PATCH / 2, np.float32)


@kernel
def sector(dx: float, dy: float, heading: float) -> int:
    """Counted to the left, from the one that is centred straight ahead."""
    return math.floor((math.atan2(dy, dx) - heading) / math.tau * SECTORS + 0.5) % SECTORS


@kernel
def choose(values: Matrix, state: int, luck: float) -> int:
    """Epsilon-greedy, by one uniform number whose later digits break ties. 0 is right, and 2 left."""
    first = best = int(luck * 1e9) % 3
    for other in range(first + 1, first + 3):
        if values[state, other % 3] > values[state, best]:
            best = other % 3
    return (best + 1 + int(2 * luck / EXPLORATION)) % 3 if luck < EXPLORATION else best


@kernel
def advance(body: Vector, action: int) -> None:
    body[2] += (action - 1) * TURN
    body[0] += STEP * math.cos(body[2])
    body[1] += STEP * math.sin(body[2])


@kernel
def _eat_and_sense(food: Matrix32, body: Vector, by_intensity: bool) -> tuple[float, int]:
    """The intake and the state. With no food in reach, the state is that of food straight ahead."""
    x, y, heading = body[0], body[1], body[2]
    intake = sensed = toward_x = toward_y = 0.0
    for row in range(max(math.ceil(y - REACH), 0), min(math.floor(y + REACH) + 1, food.shape[0])):
        for column in range(max(math.ceil(x - REACH), 0), min(math.floor(x + REACH) + 1, food.shape[1])):
            amount, dx, dy = food[row, column], column - x, row - y
            if dx * dx + dy * dy <= RADIUS**2:
                intake, food[row, column] = intake + amount, 0
            elif dx * dx + dy * dy <= REACH**2:
                sensed, toward_x, toward_y = sensed + amount, toward_x + amount * dx, toward_y + amount * dy
    if not by_intensity:
        return intake, sector(toward_x, toward_y, heading) if sensed else 0
    richest, most = 0, 0.0
    for sensor in range(SECTORS):
        angle = heading + sensor * math.tau / SECTORS
        column, row = round(x + REACH * math.cos(angle)), round(y + REACH * math.sin(angle))
        if 0 <= row < food.shape[0] and 0 <= column < food.shape[1] and food[row, column] > most:
            richest, most = sensor, food[row, column]
    return intake, richest


@kernel
def _graze(
    food: Matrix32, body: Vector, values: Matrix, by_intensity: bool, rate: float, luck: Vector, path: Matrix
) -> None:
    """With the thesis's discount of 0, SARSA's target is the step's own intake."""
    _, state = _eat_and_sense(food, body, by_intensity)
    for step in range(len(path)):
        action = choose(values, state, luck[step])
        advance(body, action)
        intake, following = _eat_and_sense(food, body, by_intensity)
        values[state, action] += rate * (intake - values[state, action])
        state = following
        path[step, 0], path[step, 1], path[step, 2] = body[0], body[1], intake
