import numpy as np
import pytest

from upwind.controller.walks.conditioned import draw_walk, solve_z
from upwind.papers import channel, rerun

LINE = (np.eye(6, k=1) + np.eye(6, k=-1)) / 2  # a fair walk on 1 to 6, which is lost at 0
TOP = np.arange(6) == 5


def test_z_and_the_walks_are_those_of_the_gamblers_ruin():
    assert solve_z(LINE, TOP) == pytest.approx(np.arange(1, 7) / 6)
    rng = np.random.default_rng(0)
    walks = [list(draw_walk(LINE, TOP, 0, rng)) for _ in range(600)]
    assert {walk[-1] for walk in walks} == {5}
    assert np.mean([*map(len, walks)]) == pytest.approx((6**2 - 1) / 3, rel=0.07)


def test_there_is_no_walk_to_a_goal_that_is_cut_off():
    assert not list(draw_walk(LINE * ~TOP, TOP, 0, np.random.default_rng(0)))


@pytest.mark.parametrize("free_jump", [0.2, 0.5])
def test_the_cylinders_jumps_are_free_ones_weighted_by_z(free_jump):
    cylinder = channel.Channel(free_jump, np.random.default_rng(0))
    start = np.full(300_000, 0.6 + 0j)
    (free, free_along), (landed, along) = cylinder.free(start), cylinder.jump(start)
    z = np.exp(cylinder.tilt * free_along) * channel.j0(cylinder.tilt * abs(free)) * (abs(free) < 1)
    assert z.mean() == pytest.approx(channel.j0(cylinder.tilt * 0.6), rel=0.03)
    assert abs(landed).max() < 1
    assert landed.real.mean() == pytest.approx(np.average(free.real, weights=z), abs=0.02)
    assert along.mean() == pytest.approx(np.average(free_along, weights=z), rel=0.1)


def test_the_paper_agrees_with_its_formulas_and_with_rejection():
    findings = rerun("channel", quick=True).findings
    for quantity, ours, published in findings:
        if isinstance(published, float):
            assert ours == pytest.approx(published, rel=0.05, abs=0.01), quantity
    conditioned, rejected = (row.ours for row in findings if row.quantity.startswith("Jumps"))
    assert conditioned == pytest.approx(rejected, rel=0.2)
