import json

import numpy as np
import pytest

from upwind.papers._singh_neurons import explained, running_average, timescales


def test_the_running_average_is_its_recurrence():
    series, expected = np.random.default_rng(0).random((20, 3)), [np.zeros(3)]
    for row in series:
        expected.append(0.8 * expected[-1] + 0.2 * row)
    assert running_average(series, 9) == pytest.approx(np.array(expected[1:]))


def test_one_regressor_explains_its_squared_correlation():
    state, noise = np.random.default_rng(0).normal(size=(2, 500))
    target = 3 + state + noise
    assert explained(state[:, None], target[:, None]) == pytest.approx(np.corrcoef(state, target)[0, 1] ** 2)


def test_a_timescale_is_how_fast_a_small_nudge_fades():
    recurrent, state = np.diag([0.9, 1.5]), np.array([0.5, 0.0])
    drive, nudged = np.arctanh(state) - recurrent @ state, state + np.array([1e-6, 0])
    for _ in range(5):
        nudged = np.tanh(recurrent @ nudged + drive)
    stable, unstable = timescales(recurrent, state[None])
    assert (nudged[0] - 0.5, unstable) == (pytest.approx(1e-6 * np.exp(-5 / stable), rel=1e-3), 0)


def test_the_paper_finds_what_was_published(run_cli):
    study = json.loads(run_cli("paper", "singh", "--quick", "--json")[1])
    ours = {row["quantity"]: row["ours"] for row in study["results"]}
    assert len(study["figures"]) == 5
    assert ours["RNN: mean success, %"] > ours["MLP 2: mean success, %"] > 50
    course = "switch-many: median course off the {}, deg".format
    assert ours[course("centreline")] < ours[course("wind")]
    assert ours["after training: largest real eigenvalue"] > 1
