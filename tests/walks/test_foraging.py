import math

import numpy as np
import pytest

from upwind.controller.kernels import compile_kernels
from upwind.controller.walks.foraging import RADIUS, STEP, Forager, choose
from upwind.papers import fossils, rerun


def test_a_straight_run_eats_a_strip_as_wide_as_the_body():
    forager, food = Forager(np.random.default_rng(0), rate=0.0), np.ones((100, 100), np.float32)
    forager.values[:, 1] = 1
    path = forager.graze(food, np.array([20.0, 20.0, 0.6]), 100)
    assert path[:, 2].sum() == pytest.approx(2 * RADIUS * STEP * 100, rel=0.02)
    assert food.size - food.sum() == pytest.approx(path[:, 2].sum() + math.pi * RADIUS**2, abs=5)


def test_choices_are_greedy_but_for_one_in_a_thousand_and_ties_are_even():
    compile_kernels()
    lucks = np.random.default_rng(0).random(60_000).tolist()
    values = np.array([[0.0, 1.0, 0.0], [0.0, 0.0, 0.0]])
    assert np.bincount([choose(values, 0, luck) for luck in lucks])[[0, 2]] == pytest.approx([30, 30], abs=18)
    assert np.bincount([choose(values, 1, luck) for luck in lucks]) == pytest.approx([20_000] * 3, rel=0.03)


def test_the_shape_measures_read_drawn_shapes():
    turns = np.linspace(0, 3, 1500)
    spiral = (45 - 2 * RADIUS * turns) * np.exp(1j * math.tau * turns) + 50 + 50j
    path = np.column_stack([spiral.real, spiral.imag])
    assert (fossils.windings(path), fossils.track_gap(path)) == pytest.approx((3, 2), abs=0.05)
    assert fossils.u_turns(np.column_stack([40 * np.cos(math.tau * turns), turns])) == 5


def test_foragers_learn_spirals_and_meanders_and_visit_every_patch():
    ours = {row.quantity: row.ours for row in rerun("fossils", quick=True).findings}
    assert ours["Round: learn to spiral, %"] > 60
    assert ours["Round: gap between tracks, R"] == pytest.approx(2, rel=0.1)
    assert ours["Gradient: U-turns at last"] >= 4
    assert ours["Target: straight over actual path"] > 0.7
    assert ours["Three patches: least eaten, %"] > 70
