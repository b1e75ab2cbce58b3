"""The kernels against plain calculations, on every kind of lattice."""

import copy
import math

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import special, stats
from scipy.sparse.csgraph import shortest_path

from upwind import InputError
from upwind.lattice import Case, Model, ReferenceSearcher, Searcher, first_steps
from upwind.sim.lattice import rates
from upwind.sim.lattice.world import world_of

STILL = Model(emission=1.5, lifetime=6)
WINDY = Model(emission=2, lifetime=20, wind=(0.6, -0.3))
CASES = {
    "line": Case(size=(41,), model=Model(emission=0.5, lifetime=9, wind=(0.2,))),
    "box": Case(size=(5, 6, 18), model=Model(emission=4, lifetime=9, wind=(0, 0.3, 0.5)), stay=True),
    "ball": Case(size=(7, 7, 7), boundary="circle", model=STILL),
    "strip": Case(size=(1, 20), model=STILL),
    "circle": Case(size=(21, 21), boundary="circle", model=WINDY, stay=True, first_hit=False),
    "triangular": Case(size=(14, 19), lattice="triangular", boundary="triangle", model=WINDY, stay=True),
    "hexagonal": Case(size=(15, 17), lattice="hexagonal", model=WINDY, hit_classes=6),
    "masked": Case(mask="......\n.##...\n..#..#\n......", model=STILL, start=(0, 0)),
    "large": Case(size=(70, 67), model=Model(emission=2, lifetime=50)),
}


def wander(searchers, steps, rng):
    for _ in range(steps):
        move = rng.choice(np.flatnonzero(np.isfinite(searchers[0].scores())))
        hits = rng.choice([0, 0, 0, 1, 2])
        for searcher in searchers:
            searcher.step(move, hits)
        yield


@pytest.mark.parametrize("policy", ["infotaxis", "space-aware"])
@pytest.mark.parametrize("name", CASES)
def test_the_kernels_agree_with_the_definitions(name, policy):
    fast, slow = Searcher(CASES[name], policy), ReferenceSearcher(CASES[name], policy)
    for _ in wander([fast, slow], 8, np.random.default_rng(1)):
        np.testing.assert_allclose(fast.scores(), slow.scores(), atol=2e-5)
        np.testing.assert_allclose(fast.belief, slow.belief, atol=1e-6)


@pytest.mark.parametrize("name", ["line", "box", "triangular", "hexagonal"])
def test_the_belief_is_bayes_rule_on_the_published_rates(name):
    case = CASES[name]
    model, searcher = case.model, Searcher(case, first_hit=0)
    offsets = searcher.position - searcher.sites
    far = np.linalg.norm(offsets, axis=1) + 1e-30
    length = math.sqrt(model.lifetime / (1 + np.dot(model.wind, model.wind) * model.lifetime / 4))
    spread = {
        1: np.exp(-far / length) / (1 - 0.5 / length),
        2: special.k0(far / length) / math.log(2 * length),
        3: np.exp(-far / length) / (2 * far),
    }[len(case.extent)]
    expected = np.exp(-model.emission * spread * np.exp(offsets @ model.wind / 2)) * (far > 0.1)
    np.testing.assert_allclose(searcher.belief, expected / expected.sum(), rtol=1e-5)


@given(st.floats(1e-12, 200), st.integers(2, 32))
def test_classes_are_poisson_with_the_tail_in_the_last(rate, classes):
    expected = [*stats.poisson.pmf(range(classes - 1), rate), stats.poisson.sf(classes - 2, rate)]
    chances = rates.class_chances(np.array([rate]), classes)[:, 0]
    np.testing.assert_allclose(chances, expected, rtol=1e-6, atol=1e-14 if rate >= 1 else 1e-200)


@pytest.mark.parametrize(("lattice", "neighbours"), [("square", 4), ("triangular", 6), ("hexagonal", 3)])
def test_a_lattice_has_its_neighbours_and_its_distances(lattice, neighbours):
    grid = world_of(Case(size=(17, 17), lattice=lattice, model=STILL)).grid
    adjoining = np.isclose(np.linalg.norm(grid.points[:, None] - grid.points, axis=2), 1)
    middle = np.linalg.norm(grid.points - 8, axis=1).argmin()
    assert adjoining.sum(axis=1).max() == adjoining[middle].sum() == neighbours
    for start in (middle, adjoining[middle].argmax()):  # the hexagonal lattice has two kinds of site
        near = np.linalg.norm(grid.points - 8, axis=1) < 6
        ours = grid.seen_from(grid.sites[start], grid.distances())
        assert (ours == shortest_path(adjoining, indices=start))[near].all()


def test_a_mask_is_drawn_with_north_up_and_its_pockets_are_closed():
    sites = Searcher(Case(mask=".#..\n##..\n....", model=STILL, start=(0, 0))).sites.tolist()
    assert sorted(sites) == [[0, 0], [1, 0], [2, 0], [2, 1], [2, 2], [3, 0], [3, 1], [3, 2]]


def tree_gains(searcher, depth, level=1):
    gains = searcher.entropy - searcher.scores()
    world = world_of(CASES["masked"])
    for move in np.flatnonzero(np.isfinite(gains)) if level < depth else ():
        there = world.grid.site_near(searcher.position + searcher.moves[move], "")
        for hit, chance in enumerate(world.grid.seen_from(there, world.likelihoods) @ searcher.belief):
            child = copy.copy(searcher)
            child.step(move, hit)
            gains[move] += 0.999**level * chance * tree_gains(child, depth, level + 1).max()
    return gains


@pytest.mark.parametrize("depth", [2, 3])
def test_n_step_infotaxis_is_the_whole_tree(depth):
    fast, slow = Searcher(CASES["masked"], f"infotaxis:steps={depth}"), ReferenceSearcher(CASES["masked"])
    for _ in wander([fast, slow], 2, np.random.default_rng(2)):
        np.testing.assert_allclose(fast.entropy - fast.scores(), tree_gains(slow, depth), atol=1e-5)


@pytest.mark.parametrize("policy", ["greedy", "mean-distance", "voting", "most-likely", "p-over-d"])
def test_a_simple_rule_minimises_what_it_should(policy):
    searcher = Searcher(Case(size=(23, 19), model=WINDY), policy)
    for _ in wander([searcher], 6, np.random.default_rng(3)):
        belief, offsets = searcher.belief, searcher.sites - searcher.position
        after = np.abs(offsets - searcher.moves[:, None]).sum(axis=2)
        along = searcher.moves @ offsets.T
        expected = {
            "greedy": -((after == 0) @ belief),
            "mean-distance": after @ belief,
            "voting": -((2 * along >= np.abs(offsets).sum(axis=1)) @ belief),
            "most-likely": after[:, belief.argmax()],
            "p-over-d": after[:, (belief / np.abs(offsets).sum(axis=1).clip(1)).argmax()],
        }[policy]
        np.testing.assert_allclose(searcher.scores(), expected, atol=1e-5)
        assert expected[searcher.choose()] < expected.min() + 1e-5


def test_the_random_walk_takes_each_open_move_alike():
    searcher = Searcher(Case(size=(5, 5), model=STILL, start=(0, 2)), "random")
    counts = np.bincount([searcher.choose() for _ in range(900)], minlength=4)
    assert counts[0] == 0
    assert counts[1:] == pytest.approx(300, abs=50)


@pytest.mark.parametrize("name", ["line", "circle", "triangular", "hexagonal", "masked"])
def test_the_map_of_first_steps_is_what_a_searcher_does(name):
    case = CASES[name].model_copy(update={"first_hit": False})
    steps = first_steps(case)
    for site, chosen, gain in list(zip(steps.sites, steps.chosen, steps.gain, strict=True))[::7]:
        searcher = ReferenceSearcher(case.model_copy(update={"start": tuple(site)}))
        gains = searcher.entropy - searcher.scores()
        assert (gains[chosen], gain) == pytest.approx((gains.max(),) * 2, abs=1e-5)


def test_hits_that_the_model_calls_impossible_leave_a_belief():
    searcher = Searcher(Case(size=(90, 9), model=Model(emission=1, lifetime=1, wind=(1.5, 0)), start=(0, 4)))
    for hits in [9] * 60 + [0] * 25:
        searcher.step(1, hits)
    assert searcher.belief.sum() == pytest.approx(1, abs=1e-5)
    assert (searcher.belief > 0).sum() == len(searcher.sites) - 86
    assert np.isfinite(searcher.scores()).all()


@pytest.mark.parametrize(("move", "hits"), [(0, 0), (-1, 0), (4, 0), (1, -1), (1, 0.5)])
def test_a_step_that_cannot_be_is_refused(move, hits):
    searcher = Searcher(CASES["masked"])
    with pytest.raises(InputError):
        searcher.step(move, hits)
    assert searcher.position.tolist() == [0, 0]
