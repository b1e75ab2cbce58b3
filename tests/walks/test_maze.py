import json
from itertools import pairwise

import numpy as np
import pytest

from upwind.papers import _labyrinth as labyrinth
from upwind.papers import maze
from upwind.papers._labyrinth import EXIT, FIRST_END, PLACE, neighbours

BOUT = [0, 1, 3, 7, 15, 31, 63, 31, 64, 31, 15, 7, 3, 1, 0, EXIT]


def wander(move, steps=25_000):
    return maze.wander(move, steps, np.random.default_rng(0))


def table(folder, rows, header="bout,node"):
    (folder / "walk.csv").write_text("\n".join([header, *(f"{bout},{node}" for bout, node in rows)]))
    return folder / "walk.csv"


def test_the_maze_has_the_published_shape():
    assert (PLACE[1], PLACE[116], len(set(PLACE))) == (7 + 3j, 14 + 8j, 128)
    assert (len(labyrinth.INNER), len(labyrinth.OUTER)) == (16, 26)


def test_the_maze_and_a_mouse_match_the_recordings(shared):
    nodes = np.loadtxt(shared("data/mouse-maze/maze_nodes.csv"), delimiter=",", skiprows=1)
    assert np.array_equal(PLACE[:EXIT], nodes[:, 3:] @ [1, 1j])
    walk = labyrinth.read_walk(shared("data/mouse-maze/A1b_nodes.csv"))
    assert len(walk) == 1586
    assert labyrinth.efficiency(walk) == pytest.approx(0.39, abs=0.05)


@pytest.mark.parametrize("move", [maze.random_move, maze.biased_move, maze.levy_move])
def test_every_step_follows_a_corridor(move):
    walk = wander(move, 5000).tolist()
    assert all(after in neighbours(before) for before, after in pairwise(walk))


def test_a_random_walk_discovers_as_the_exact_chain_does():
    chain = np.zeros((128, 128))
    for node in range(128):
        chain[node, neighbours(node)] = 1 / len(neighbours(node))
    ends, rest = np.arange(FIRST_END, EXIT), np.r_[:FIRST_END, EXIT]
    onward = np.linalg.solve(np.eye(64) - chain[np.ix_(rest, rest)], chain[np.ix_(rest, ends)])
    avoiding = (chain[np.ix_(ends, rest)] @ onward)[1:, 1:]  # all dead ends are alike, so miss the first
    visits, found = labyrinth.discovery(wander(maze.random_move, 200_000))
    exact = [64 - np.linalg.matrix_power(avoiding, int(count) - 1).sum() for count in visits]
    assert found == pytest.approx(exact, rel=0.04)
    assert 32 / np.interp(32, exact, visits) == pytest.approx(0.15, abs=0.005)


def test_a_walk_with_no_repeats_is_wholly_efficient():
    assert labyrinth.efficiency(np.tile(np.arange(FIRST_END, EXIT), 3)) == pytest.approx(1)


def test_a_run_home_is_no_choice():
    assert labyrinth.choices(np.array(BOUT * 2)).tolist() == [1, 2, 3, 4, 5, 7, 17, 18, 19, 20, 21, 23]


def test_the_measures_recover_the_rule_behind_a_walk():
    assert labyrinth.biases(wander(maze.biased_move)) == pytest.approx([0.79, 0.71, 0.82, 0.63], abs=0.025)
    assert labyrinth.cross_entropy(wander(maze.random_move)) == pytest.approx(np.log2(3), abs=0.005)


def test_a_bout_may_end_early_or_without_its_exit(tmp_path):
    rows = [(bout, node) for bout, length in enumerate([9, 15, 16]) for node in BOUT[:length]]
    assert labyrinth.read_walk(table(tmp_path, rows)).tolist() == BOUT * 3


def test_the_command_measures_a_users_walk_as_it_does_its_own(run_cli, tmp_path):
    walk = wander(maze.random_move)  # the command's own first walk
    path = table(tmp_path, zip(np.cumsum(walk == EXIT) - (walk == EXIT), walk, strict=True))
    report = json.loads(run_cli("paper", "maze", "--quick", "--json", "--data", path)[1])
    ours = {row["quantity"]: row["ours"] for row in report["results"]}
    for measure in maze.MEASURES:
        assert ours[f"Yours: {measure}"] == pytest.approx(ours[f"Random: {measure}"], abs=0.002)
    assert ours["Lévy: efficiency"] == pytest.approx(0.39, abs=0.05)
    assert ours["Lévy: outer over inner"] > 1.6
    assert ours["Lévy: cross-entropy, bits"] == pytest.approx(1.35, rel=0.05)


def test_a_walk_too_short_to_measure_gives_no_figure(tmp_path):
    study = maze.run(True, 0, table(tmp_path, [(1, 0)]))
    assert [row.ours for row in study.findings if row.quantity.startswith("Yours")] == [None] * 7


@pytest.mark.parametrize(
    ("paper", "rows", "header", "message"),
    [
        ("maze", [(1, 0), (1, 5)], "bout,node", "bout 1, row 2: node 5 cannot follow 0"),
        ("maze", [(1, 3)], "bout,node", "a bout starts at 0"),
        ("maze", [(1, 0), (1, "left")], "bout,node", "line 3: 'left' is not a number"),
        ("maze", [(1, 0)], "bout,place", "no column 'node'"),
        ("homing", [(1, 0)], "bout,node", "takes no data"),
    ],
)
def test_bad_data_is_refused(run_cli, tmp_path, paper, rows, header, message):
    status, _, errors = run_cli("paper", paper, "--data", table(tmp_path, rows, header))
    assert status == 2
    assert message in errors
