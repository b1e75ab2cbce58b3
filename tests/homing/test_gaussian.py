"""The belief and its policy, against the textbook filter and the thesis's own recursions."""

import math

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from upwind.controller.homing.gaussian import Chooser, GaussianBelief
from upwind.controller.homing.noise import long_run_covariance
from upwind.controller.kernels import compile_kernels

SIZES = {"n": st.integers(1, 6), "d": st.integers(1, 3), "seed": st.integers(0, 2**32)}


@pytest.fixture(autouse=True, scope="module")
def _compiled():
    compile_kernels()


def noise_covariance(rng, n):
    factor = rng.normal(size=(n, n + 3))
    return factor @ factor.T


@given(**SIZES, kept=st.sampled_from([1.0, 0.9]), data=st.data())
def test_the_belief_equals_a_kalman_filter_on_the_whole_state(n, d, seed, kept, data):
    rng = np.random.default_rng(seed)
    noise, weights, start = noise_covariance(rng, n), rng.uniform(0.1, 5, 2), rng.normal(size=(d + 1, n))
    belief = GaussianBelief(
        n, d, level=start[0], level_weight=weights[0], gradient=start[1:], gradient_weight=weights[1]
    )
    state, spread = start.ravel(), np.kron(np.diag(1 / weights[[0] + [1] * d]), noise)
    reads = np.eye(n, n * (d + 1))
    for move in data.draw(st.lists(st.tuples(*[st.floats(-3, 3)] * d), min_size=1, max_size=40)):
        reading, transition = rng.normal(size=n) * 5, np.eye(n * (d + 1))
        transition[:n, n:] = np.kron(move, np.eye(n))
        state, spread = transition @ state, transition @ spread @ transition.T / kept
        gain = spread @ reads.T @ np.linalg.inv(reads @ spread @ reads.T + noise)
        state, rest = state + gain @ (reading - reads @ state), np.eye(len(state)) - gain @ reads
        spread = rest @ spread @ rest.T + gain @ noise @ gain.T
        belief.update(np.array(move), reading, kept)
        np.testing.assert_allclose(belief.mean.ravel(), state, rtol=1e-9, atol=1e-9)
        np.testing.assert_allclose(np.kron(belief.covariance, noise), spread, rtol=1e-9, atol=1e-9)


@given(**SIZES)
def test_the_recursions_of_eq_30_agree_from_a_flat_prior(n, d, seed):
    """They begin once H can be inverted, from the plane through the first d + 1 readings."""
    rng = np.random.default_rng(seed)
    moves, readings = rng.normal(size=(30, d)), rng.normal(size=(30, n))
    moves[1 : d + 1] = np.eye(d) + 0.1 * moves[1 : d + 1]
    places = moves[: d + 1].cumsum(axis=0)
    mean = np.linalg.solve(np.column_stack([np.ones(d + 1), places - places[-1]]), readings[: d + 1])
    belief, delta, h = GaussianBelief(n, d), np.zeros(d), np.zeros((d, d))
    for t, (move, reading) in enumerate(zip(moves, readings, strict=True), 1):
        belief.update(move, reading)
        assert np.isfinite(belief.mean).all()
        delta += (t - 1) * move
        h += np.outer(delta, delta) / max(t * (t - 1), 1)
        if t > d + 1:
            beta = np.linalg.solve(h, delta) / t
            mean[0] += move @ mean[1:]
            mean += np.outer([1 / t + delta @ beta / t, *beta], reading - mean[0])
            np.testing.assert_allclose(belief.mean, mean, rtol=1e-9, atol=1e-9)


def test_a_known_gradient_gives_the_running_mean_of_eq_b7():
    rng, level = np.random.default_rng(0), 4.0
    belief = GaussianBelief(1, 1, level=level, level_weight=3, gradient=-2.0, gradient_weight=math.inf)
    for weight in range(3, 50):
        move, reading = rng.choice([-1.0, 1.0]), rng.normal()
        level += -2 * move + (reading - (level - 2 * move)) / (weight + 1)
        belief.update(np.array([move]), np.array([reading]))
        np.testing.assert_allclose(belief.mean[:, 0], [level, -2])
        np.testing.assert_allclose(belief.covariance, [[1 / (weight + 1), 0], [0, 0]], atol=1e-12)


def test_a_million_steps_from_a_flat_prior_still_equal_least_squares():
    rng = np.random.default_rng(0)
    moves = rng.normal(0.01, 1, size=(1_000_000, 2))
    places = moves.cumsum(axis=0)
    readings = places @ [[1, 1e-3], [-2, 5e-3]] + rng.normal(size=moves.shape) * [100, 0.1] + [1e6, 0]
    belief = GaussianBelief(2, 2)
    for move, reading in zip(moves, readings, strict=True):
        belief.update(move, reading)
    design = np.column_stack([np.ones(len(moves)), places - places[-1]])
    np.testing.assert_allclose(belief.mean, np.linalg.lstsq(design, readings, rcond=None)[0], rtol=1e-9)
    np.testing.assert_allclose(belief.covariance, np.linalg.inv(design.T @ design), rtol=1e-7)


@given(**SIZES, discount=st.floats(0, 0.95))
def test_the_chosen_move_minimises_eq_29_written_with_whole_matrices(n, d, seed, discount):
    rng = np.random.default_rng(seed)
    mean, moves = rng.normal(size=(d + 1, n)), rng.normal(size=(20, d))
    covariance, noise = noise_covariance(rng, d + 1) / 10, noise_covariance(rng, n)
    precision = np.linalg.inv(noise)
    second_moment = np.outer(mean, mean) + np.kron(covariance, noise)

    def cost(move):
        level, change = np.eye(n, n * (d + 1)), np.kron([0, *move], np.eye(n))
        caution = (1 + discount) / (2 * (1 - discount))
        return np.trace(precision @ change @ second_moment @ (level + caution * change).T)

    assert (Chooser(moves, discount).best(mean, covariance, precision) == min(moves, key=cost)).all()


@pytest.mark.parametrize(("level", "gradient", "shared"), [(2, 1, 0), (2, -1, 0), (2, -1, 0.6), (-1, 1, 0.2)])
def test_on_a_line_it_is_eq_13(level, gradient, shared):
    mean, covariance = np.array([[level], [gradient]], float), np.array([[1, shared], [shared, 1.0]])
    move = Chooser([[1], [-1]], 0.9).best(mean, covariance, np.array([[1 / 4]]))
    assert move == -np.sign(level * gradient + 4 * shared)


def test_arrays_of_the_wrong_size_never_reach_a_kernel():
    belief = GaussianBelief(2, 2)
    with pytest.raises(ValueError, match="do not fit"):
        belief.update(np.zeros(2), np.zeros(1))
    with pytest.raises(ValueError, match="differ in size"):
        Chooser([[1.0]]).best(belief.mean, belief.covariance, np.eye(2))


@pytest.mark.parametrize("memory", [0, 0.9])
def test_the_long_run_variance_of_a_correlated_series_errs_a_little_on_the_large_side(memory):
    from scipy.signal import lfilter

    series = lfilter([1], [1, -memory], np.random.default_rng(0).normal(size=(50, 2000, 1)), axis=1)
    assert 1 < np.mean([long_run_covariance(one) for one in series]) * (1 - memory) ** 2 < 1.6
