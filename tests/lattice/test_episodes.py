import numpy as np
import pytest
from PIL import Image

from upwind.lattice import Case, Model, Searcher, evaluate, learn, load_case, search
from upwind.lattice.cases import read_movie
from upwind.sim.lattice.world import world_of

SMALL = load_case("isotropic-19")


def changed(case, **changes):
    return Case(**dict(case) | changes)


def test_a_blind_walk_along_a_line_has_the_exact_statistics():
    case = Case(size=(11,), model=Model(emission=1e-6, lifetime=1), start=(0,), first_hit=False, max_steps=8)
    ours = evaluate(case, "greedy", 3, workers=1)
    np.testing.assert_allclose(ours.distribution, [0] + [0.1] * 8, atol=1e-6)
    assert (ours.mean_steps, ours.p_fail, ours.p50) == pytest.approx((4.5, 0.2, 5), abs=1e-4)
    assert (ours.p99, ours.total_steps) == (None, 24)
    assert ours.sd_steps == pytest.approx(np.arange(8).std(), abs=1e-4)


def test_the_protocol_agrees_with_searches_for_drawn_sources():
    case = Case(size=(15, 12), lattice="triangular", model=Model(emission=1, lifetime=9, wind=(0.5, 0)))
    weighted, drawn = (
        evaluate(one, episodes=4000, workers=1) for one in (case, changed(case, truth=case.model))
    )
    error = np.hypot(weighted.mean_steps_se, drawn.mean_steps_se)
    assert weighted.mean_steps == pytest.approx(drawn.mean_steps, abs=3 * error)
    assert drawn.total_steps < weighted.total_steps


def test_dropping_empty_blocks_changes_no_search():
    case = load_case("windy-medium", ["source=[20, 22]"])
    dropping, keeping = (
        evaluate(one, episodes=200, workers=1) for one in (case, changed(case, truth=case.model))
    )
    assert np.mean(dropping.episode_steps == keeping.episode_steps) > 0.98


def test_the_standard_error_is_the_spread_between_seeds():
    runs = [evaluate(SMALL, episodes=100, seed=seed, workers=1) for seed in range(60)]
    spread = np.std([run.mean_steps for run in runs])
    assert np.mean([run.mean_steps_se for run in runs]) == pytest.approx(spread, rel=0.25)


def test_results_depend_on_the_seed_and_not_on_the_workers():
    one, two, other = (evaluate(SMALL, episodes=300, seed=s, workers=w) for s, w in [(5, 1), (5, 2), (6, 1)])
    assert one.figures() == two.figures() != other.figures()
    assert (evaluate(SMALL, episodes=70, seed=5, workers=1).episode_steps == one.episode_steps[:70]).all()


def test_a_dask_cluster_gives_the_same_results():
    distributed = pytest.importorskip("distributed")
    with distributed.LocalCluster(n_workers=1, processes=False, dashboard_address=None) as cluster:
        there = evaluate(SMALL, "lookahead", 40, scheduler=cluster.scheduler_address)
    assert there.figures() == evaluate(SMALL, "lookahead", 40, workers=1).figures()


@pytest.mark.parametrize("policy", ["infotaxis", "space-aware", "lookahead"])
def test_a_searcher_given_the_same_hits_walks_the_same_path(policy):
    case = load_case("windy-medium", ["source=[30, 24]"])
    found = search(case, policy, seed=3)
    searcher = Searcher(case, policy, found.hits[0])
    assert found.found
    assert found.path[-1].tolist() == [30, 24]
    for step in range(1, found.steps):
        searcher.step(searcher.choose(), found.hits[step])
        assert searcher.position.tolist() == found.path[step].tolist()
        assert searcher.entropy == pytest.approx(found.entropy[step], abs=1e-4)


def test_a_search_can_end_on_entropy_before_it_arrives():
    case = Case(size=(31, 31), model=Model(emission=20, lifetime=50), source=(4, 25), stop_entropy=5)
    found = search(case)
    assert found.found
    assert found.entropy[-1] < 5 <= found.entropy[:-1].min()
    assert found.path[-1].tolist() != [4, 25]
    assert evaluate(case, episodes=1).mean_steps == found.steps


def test_a_searcher_that_is_stuck_fails_early_if_the_case_says_so():
    stopped, left = (
        evaluate(changed(SMALL, stop_when_stuck=stop), "mean-distance", 50, workers=1)
        for stop in (True, False)
    )
    assert stopped.p_fail > left.p_fail + 0.01
    assert stopped.total_steps < left.total_steps


def test_a_wrong_model_costs_time_and_the_hits_come_from_the_truth():
    truth = Model(emission=2, lifetime=9)
    right = Case(size=(25, 25), model=truth, source=(6, 8), hit_classes=4)
    wrong = changed(right, model=Model(emission=0.2, lifetime=1), truth=truth)
    assert evaluate(wrong, episodes=200, workers=1).p50 > 1.2 * evaluate(right, episodes=200, workers=1).p50
    assert not search(changed(right, truth=Model(emission=1e-6, lifetime=9))).hits[1:-1].any()


def test_random_starts_cover_the_lattice_but_not_the_source():
    case = Case(size=(3, 2), model=SMALL.model, random_start=True, first_hit=False, source=(1, 1))
    starts = {tuple(search(case, episode=episode).path[0]) for episode in range(60)}
    assert starts == {(0, 0), (0, 1), (1, 0), (2, 0), (2, 1)}


def test_lookahead_uses_its_shipped_weights_only_on_their_case():
    shipped, other = load_case("windy-low"), load_case("windy-low", ["model.emission=0.2501"])
    learned, unlearned, rule = (
        evaluate(case, policy, 600, seed=10_000, workers=1)
        for case, policy in [(shipped, "lookahead"), (other, "lookahead"), (shipped, "infotaxis")]
    )
    assert learned.mean_steps < 0.95 * min(rule.mean_steps, unlearned.mean_steps)
    assert max(learned.p_fail, unlearned.p_fail) < 1e-3


def test_learning_improves_a_search(tmp_path):
    case = Case(size=(16, 9), model=Model(emission=0.3, lifetime=30, wind=(1, 0)), start=(12, 4))
    weights = learn(case, tmp_path, rounds=30)
    before, after = (
        evaluate(case, name, 20_000, workers=1) for name in ("lookahead", f"lookahead:weights={weights}")
    )
    assert after.mean_steps < before.mean_steps - 2 * before.mean_steps_se


@pytest.fixture
def movie(tmp_path):
    """Puffs in a cone that opens to the right of column 9, row 20, and one bright speck."""
    row, column = np.mgrid[:50, :90]
    chance = 0.5 * np.exp(-(((row - 20) / (2 + column / 10)) ** 2) - column / 60) * (column >= 9)
    smoke = np.random.default_rng(0).random((120, 50, 90)) < chance
    smoke[:, 44, 60] = True
    first, *rest = (Image.fromarray(frame.astype(np.uint8) * 200) for frame in smoke)
    first.save(tmp_path / "plume.gif", save_all=True, append_images=rest)
    text = "movie: {file: plume.gif, source_pixel: [9, 20], threshold: 100, pixels_per_step: 3}"
    (tmp_path / "plume.yaml").write_text(f"{text}\nrandom_start: true")
    return load_case(tmp_path / "plume.yaml", ["movie.frames_per_step=2"]), chance


def test_a_movie_gives_its_own_rate(movie):
    case, chance = movie
    world = world_of(case)
    assert (case.extent, case.source) == ((30, 16), (3, 9))
    assert not world.frames[:, 20, 1].any()
    for x, y in [(12, 9), (20, 9), (20, 12), (0, 9)]:
        measured = world.likelihoods[1, 3 - x + 29, 9 - y + 15]
        assert measured == pytest.approx(chance[47 - 3 * y, 3 * x], abs=0.08)


def test_a_search_in_a_movie_reads_its_frames(movie):
    case, _ = movie
    frames, found = case.movie.frames.unpacked(), search(case, seed=1)
    (x, y), steps = found.path[:-1].astype(int).T, np.arange(found.steps)
    assert any((frames[(first + 2 * steps) % 120, x, y] == found.hits[:-1]).all() for first in range(120))
    assert evaluate(case, episodes=100, workers=1).p_fail < 0.1


def test_the_source_of_real_smoke_is_found(shared):
    frames, source = read_movie(shared("data/smoke-movie/intermittent_smoke_med.gif"), (29, 103), 30, 4)
    case = Case(movie={"frames": frames}, source=source, random_start=True, max_steps=1000)
    assert evaluate(case, "space-aware", 100, workers=1).p_fail < 0.05
