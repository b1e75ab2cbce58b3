"""The puff plume and the fly's task, against the definitions of Singh et al. (2023) worked in plain numpy."""

import math

import numpy as np
import pytest

from upwind import InputError, load_config, simulate
from upwind.controller.kernels import new_record
from upwind.sim.puffs import PUFF_STATE, blow_one, odour_of_one
from upwind.sim.randomness import new_counter
from upwind.sim.tasks.base import ARRIVED, CUT_SHORT, RUNNING, STRAYED
from upwind.sim.tasks.fly import FlyTask, FlyTrials


def live_puffs(task, plume=0):
    return task.puffs[plume][:, task.plumes["first"][plume] : task.plumes["end"][plume]].astype(float)


def squares(puffs, x, y):
    xs, ys, radii = puffs
    return ((0.01 / radii) ** 3)[(abs(xs - x) < radii) & (abs(ys - y) < radii)].sum()


def act(task, move, turn):
    task.step(np.tile(np.float32([move, turn]), (len(task.outcomes), 1)))


def test_constant_plume_has_the_measured_size_and_width():
    plumes = [live_puffs(FlyTrials("constant", seed)) for seed in range(20)]
    assert np.mean([puffs.shape[1] for puffs in plumes]) == pytest.approx(2000, rel=0.02)
    x, y, radii = np.hstack(plumes)
    assert radii == pytest.approx(0.01 + 0.01 * x / 0.5, abs=1e-5)
    widths = [y[abs(x - at) < 0.25].std() for at in (2, 4, 6, 8)]
    assert widths == pytest.approx([0.099, 0.141, 0.170, 0.197], rel=0.06)


def test_many_short_steps_give_the_same_plume_as_one_long_one():
    trials = FlyTrials("constant", 0)
    trials.agents["x"] = 1e3
    for _ in range(600):
        trials.plumes["agents"][0] = 1000
        act(trials, -1, 0)
    x, y, _ = live_puffs(trials)
    assert len(x) == pytest.approx(2000, rel=0.08)
    assert (y / np.sqrt(x / 0.5)).std() == pytest.approx(0.05, rel=0.06)


@pytest.mark.parametrize(("condition", "count", "largest"), [("sparse", 800, 0.21), ("sparser", 800, 0.11)])
def test_sparse_plumes(condition, count, largest):
    puffs = live_puffs(FlyTrials(condition, 1))
    assert puffs.shape[1] == pytest.approx(count, rel=0.12)
    assert puffs[2].max() == pytest.approx(largest, abs=0.003)


def wind_directions(trials, steps):
    directions = []
    for _ in range(steps):
        trials.plumes["agents"][:2] = 1000
        act(trials, -1, 0)
        directions.append(np.degrees(np.arctan2(trials.plumes["v"][:2], trials.plumes["u"][:2])))
    return np.array(directions).T


def test_the_single_switch_comes_at_the_same_moment_for_both_start_times():
    early, late = wind_directions(FlyTrials("switch-once", 0), 100)
    assert [np.argmax(early > 0), np.argmax(late > 0)] == [62, 37]  # 2.5 s and 1.5 s
    assert early[-1] == late[-1] == pytest.approx(45)


def test_many_switches_are_about_three_seconds_apart_and_clipped():
    directions = wind_directions(FlyTrials("switch-many", 0), 15_000)[0]
    changes = (np.flatnonzero(np.diff(directions)) + 2) * 0.04
    assert abs((changes + 1.5) % 3 - 1.5).max() < 0.35
    assert len(changes) > 190
    assert abs(directions).max() == pytest.approx(60)
    assert directions.std() == pytest.approx(29, abs=4)


@pytest.mark.parametrize("backwards", [False, True])
def test_odour_is_the_sum_over_squares_even_when_full_or_blown_back(backwards):
    plume = new_record(PUFF_STATE, puffs_per_s=100, growth=0.01, reach=10)
    puffs, counter = np.zeros((3, 700), np.float32), new_counter(np.random.default_rng(0))
    for u in (0.5, 0.3, -0.4 if backwards else 0.4):
        blow_one(plume, puffs, counter, u, 0.05, 3.0)
    live = puffs[:, plume["first"] : plume["end"]].astype(float)
    assert live.shape[1] > 600
    for x, y in live[:2, ::20].T + 0.003:
        assert odour_of_one(plume, puffs, x, y) == pytest.approx(squares(live, x, y), rel=1e-4)


def test_steps_follow_the_papers_body_senses_and_reward():
    trials, rng = FlyTrials("switch-many", 2), np.random.default_rng(0)
    for _ in range(20):
        before, running = trials.agents.copy(), trials.outcomes == RUNNING
        actions = rng.uniform(-1, 1, (240, 2)).astype(np.float32)
        trials.step(actions)
        for index in np.flatnonzero(running & (trials.outcomes == RUNNING))[::7]:
            old, plume = before[index], trials.plumes[before["plume"][index]]
            move, turn = (actions[index].astype(float) + 1) / 2
            heading = np.exp(1j * (old["yaw"] + 6.25 * math.pi * (turn - 0.5) * 0.04))
            wind, was = complex(plume["u"], plume["v"]), complex(old["x"], old["y"])
            now = was + (2 * move * heading + wind) * 0.04
            felt = (wind - 2 * move * heading) / heading
            smelt = squares(live_puffs(trials, old["plume"]), now.real, now.imag)
            assert trials.observations[index] == pytest.approx(
                [felt.real, felt.imag, smelt * (smelt >= 1e-4)], abs=1e-5
            )
            gain = 5 * (abs(was) - abs(now))
            reward = -1 / 30 + (gain if smelt >= 1e-4 else min(gain, 0) - 5 / 30)
            assert trials.rewards[index] == pytest.approx(reward, abs=1e-5)


def test_episodes_end_at_home_astray_or_after_299_steps():
    trials = FlyTrials("constant", 0)
    trials.agents[["x", "y", "yaw"]][:3] = [(0.21, 0, math.pi), (-2.5, 0, math.pi), (5, 0, math.pi)]
    act(trials, 0, 0)
    assert list(trials.outcomes[:3]) == [ARRIVED, STRAYED, RUNNING]
    assert trials.rewards[0] > 100
    assert trials.rewards[1] == pytest.approx(-2 * (5 * 2.52 + 2.52), abs=1)
    for _ in range(297):
        act(trials, -0.5, 0)  # it hovers
    assert trials.outcomes[2] == RUNNING
    act(trials, -0.5, 0)
    assert trials.outcomes[2] == CUT_SHORT


def test_the_240_trials_start_where_the_paper_says():
    starts = FlyTrials("constant", 0).agents.reshape(2, 3, 5, 8)
    assert (starts["x"] == np.array([4, 6, 8])[:, None, None]).all()
    assert starts["yaw"][0, 0, 0] == pytest.approx(np.arange(8) * math.pi / 4)
    y = starts["y"][0, 1, :, 0]
    assert [y[1] - y[0], y[4] - y[3], y[1] + y[3]] == pytest.approx([0.5, 0.5, 2 * y[2]])
    assert np.ptp(np.diff(FlyTrials("switch-many", 0).agents["y"][:40:8])) < 1e-9


def test_a_plume_is_never_remade_under_an_agent():
    task, rng = FlyTask(100, 0, ["constant", "switch-once"]), np.random.default_rng(0)
    task.restart(np.arange(100))
    for step in range(400):
        clocks = task.plumes["t"][task.agents["plume"]]
        task.step(rng.uniform(-1, 1, (100, 2)).astype(np.float32))
        restarting = (task.outcomes != RUNNING) | (np.arange(100) == step)
        task.restart(np.flatnonzero(restarting))
        assert task.plumes["t"][task.agents["plume"]][~restarting] == pytest.approx(
            clocks[~restarting] + 0.04
        )
        assert list(task.plumes["agents"]) == list(np.bincount(task.agents["plume"], minlength=100))


def test_a_mission_finds_the_source_of_puffs(tmp_path):
    result = simulate(load_config("default", ["world.plume.model=puffs", "world.source.rate=0.05"]), 1)
    assert result.correct
    with pytest.raises(InputError, match="puffs need one steady source"):
        simulate(load_config("default", ["world.plume.model=puffs", "world.source.off_s=5"]))
