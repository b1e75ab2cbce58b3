import math

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy.special import logsumexp
from scipy.stats import fisk

from upwind.controller.arena import Arena
from upwind.controller.estimation import hit_model
from upwind.controller.estimation.belief import Belief
from upwind.controller.estimation.evidence import FalseAlarms, Tempering
from upwind.controller.estimation.foresight import DRAW_FIELDS
from upwind.controller.fastmath import exp32, log32
from upwind.controller.perception.airflow import STIRRING, Airflow
from upwind.controller.perception.pipeline import CLEAR_RISE, Observation
from upwind.controller.settings import ArenaSettings

ARENA = Arena(ArenaSettings(bounds=(0, 0, 12, 8)))


def seen(x, y, strength=0.0, masked=0.0):
    x, y, strength, masked = map(float, (x, y, strength, masked))  # a kernel has only one signature
    return Observation(100.0, x, y, strength, 0.7 * strength, masked, 0.0, 0.5, 0.25, 0.1, "nose")


def measured_wind(wind_at=lambda t: (1.0, 0.0)):
    airflow = Airflow(None)
    for t in np.arange(0, 100.01, 0.05):
        airflow.add(t, *wind_at(t))
    return airflow


EAST = measured_wind()
observations = st.builds(
    seen, st.floats(0, 12), st.floats(0, 8), st.just(0.0) | st.floats(0.5, 1000), st.floats(0, 50)
)


@given(st.floats(-39, 39))
def test_fast_functions_match_the_library(x):
    assert exp32(np.float32(x)) == pytest.approx(math.exp(x), rel=1e-4)
    assert log32(np.float32(math.exp(x))) == pytest.approx(x, abs=1e-4)


def log_likelihood(belief, observation, noise_chance, since_whiff_s):
    """The documented model in double precision, for a steady wind toward the east."""
    model, sharpness = belief.model, belief.model.sharpness
    width, decay, gaps, thinning, falloff, stray, share, strength, _ = (
        hit_model.hypotheses().T[..., None].astype(float)
    )
    for seconds, near, far in hit_model.BURSTS:
        gaps, thinning = (
            gaps / near ** math.exp(-since_whiff_s / seconds),
            thinning / far ** math.exp(-since_whiff_s / seconds),
        )
    dx, dy = (observation[1:3] - belief.centres).T
    travelled = np.maximum(dx, 0) * math.hypot(1, STIRRING)
    distance = (travelled + model.core) / (model.reach + model.core)
    blur2 = model.blur**2 + (model.motion_blur * observation.blur) ** 2
    z2 = (dy**2 + np.minimum(dx, 0) ** 2) / (blur2 + (width * travelled * distance**-model.narrowing) ** 2)
    present = 1 / ((1 + gaps + thinning * travelled / model.reach) * (1 + (z2 / model.edge) ** 2))
    level = strength * distance**-decay * (1 + falloff * z2) ** (-1 / sharpness)
    hidden = observation.strength - observation.rise if observation.strength else observation.masked
    floor = model.floor + model.masking * hidden
    detected = present * fisk.sf(floor, sharpness, scale=level)
    stray = stray / (1 + (share * strength) ** -2)
    if not observation.strength:
        return np.log((1 - detected) * (1 - noise_chance - stray))
    median = (level**sharpness + model.typical * floor**sharpness) ** (1 / sharpness)
    density = detected * fisk.pdf(observation.strength, sharpness, scale=median)
    density += stray * fisk.pdf(observation.rise, model.stray_sharpness, scale=np.hypot(1, share * strength))
    density += noise_chance * fisk.pdf(observation.rise, model.noise_sharpness, scale=model.noise_size)
    return np.log(observation.strength * density + 1e-4)


@settings(max_examples=12)
@given(st.lists(observations, min_size=1, max_size=4))
def test_the_belief_is_bayes_rule_on_the_documented_model(history):
    belief, alarms, since_whiff_s = Belief(ARENA, noses=1), FalseAlarms(), math.inf
    tempering = Tempering(1, belief.model.scale, max(belief.model.reach / 6, belief.cell))
    expected = np.log(np.outer(hit_model.hypotheses()[:, hit_model.PRIOR], belief.prior))
    for observation in history:
        belief.update(observation, EAST)
        weight = tempering.weight(observation, *np.subtract(observation[1:3], belief.origin))
        expected += weight * log_likelihood(
            belief, observation, alarms.chance(observation), since_whiff_s + 0.5
        )
        since_whiff_s = 0 if observation.rise > CLEAR_RISE else since_whiff_s + 0.5
    expected = np.exp(logsumexp(expected, axis=0) - logsumexp(expected))
    assert belief.probabilities() == pytest.approx(expected, rel=5e-3, abs=1e-9)


@settings(max_examples=15)
@given(st.lists(observations, max_size=40))
def test_radius95_holds_what_it_says(history):
    belief = Belief(ARENA, noses=1)
    for observation in history:
        belief.update(observation, EAST)
    x, y, radius = belief.estimate(EAST)
    distances, chances = np.hypot(*(belief.centres - (x, y)).T), belief.probabilities()
    assert chances[distances <= radius].sum() >= 0.9499
    assert chances[distances <= radius - 2 * belief.cell - 2 * belief.model.blur].sum() < 0.95


def test_a_hit_points_back_along_the_wind_that_blew_earlier():
    belief = Belief(ARENA, noses=1)
    turned = measured_wind(lambda t: (1.0, 0.0) if t < 97 else (0.0, 1.0))
    for _ in range(3):
        belief.update(seen(9, 7, 30), turned)
    on_trail, straight_upwind = belief.probability_at(np.array([7.0, 9.0]), np.array([4.0, 2.0]))
    assert on_trail > 10 * straight_upwind


def test_standing_still_for_hours_does_not_make_it_sure():
    belief = Belief(ARENA, noses=1)
    for index in range(5000):
        belief.update(seen(9, 4, 20.0 * (index % 2))._replace(travel=0.0), EAST)
    assert belief.estimate(EAST).radius95 > 0.75


def test_draws_follow_the_belief():
    belief = Belief(ARENA, noses=1)
    belief.update(seen(9, 2, 30), EAST)
    draws = np.empty((DRAW_FIELDS, 4000), np.float32)
    belief.draw(0.5, draws)
    assert draws[-2:].mean(axis=1) + belief.origin == pytest.approx(
        belief.probabilities() @ belief.centres, abs=0.03
    )
