"""Step by step against OTTO's recorded searches."""

import json
import math
from pathlib import Path

import numpy as np
import pytest

from upwind.lattice import ReferenceSearcher, Searcher, evaluate, load_case
from upwind.sim.lattice.world import world_of

NAMES = {
    "isotropic-19x19": "isotropic-19",
    "isotropic-53x53": "isotropic-53",
    "windy-medium-detections": "windy-medium",
    "windy-low-detections": "windy-low",
}
SCORES = {"infotaxis": "expected_entropy", "space-aware": "sai_score"}
RECORDS = {"infotaxis": "infotaxis", "space-aware": "space_aware_infotaxis"}
SAMPLE = json.loads((Path(__file__).parent / "otto_steps.json").read_text())["cases"]
precisions = pytest.mark.parametrize(("kind", "tolerance"), [(Searcher, 1e-4), (ReferenceSearcher, 1e-9)])


def follow(cases, kind, tolerance):
    """Returns how many steps were matched."""
    matched = 0
    for name, recorded in cases.items():
        case = load_case(NAMES[name])
        for chooser, episode in [(key, one) for key in RECORDS for one in recorded[RECORDS[key]]]:
            searchers = {policy: kind(case, policy, episode["initial_hit"]) for policy in SCORES}
            chosen = searchers[chooser]
            assert chosen.entropy == pytest.approx(episode["initial_entropy"], abs=tolerance)
            for step in episode["steps"]:
                theirs = {key: [math.inf if x is None else x for x in step[SCORES[key]]] for key in SCORES}
                for policy, searcher in searchers.items():
                    assert searcher.scores() == pytest.approx(theirs[policy], abs=tolerance)
                assert theirs[chooser][chosen.choose()] < min(theirs[chooser]) + 1e-9
                there = (chosen.sites == step["position"]).all(axis=1)
                assert chosen.belief[there] == pytest.approx(step["p_end"], abs=tolerance / 100)
                if step["hit"] >= 0:
                    for searcher in searchers.values():
                        searcher.step(step["action"], step["hit"])
                    assert chosen.position.tolist() == step["position"]
                    assert chosen.entropy == pytest.approx(step["entropy"], abs=tolerance)
                matched += 1
    return matched


@precisions
def test_a_sample_of_steps_is_matched(kind, tolerance):
    assert follow(SAMPLE, kind, tolerance) == 32


@precisions
def test_every_recorded_step_is_matched(shared, kind, tolerance):
    cases = json.loads(shared("reference/otto_vectors.json").read_text())["cases"]
    assert follow(cases, kind, tolerance) == 1182


@pytest.mark.parametrize("name", NAMES)
def test_shipped_cases_have_ottos_constants(name):
    case, theirs = load_case(NAMES[name]), SAMPLE[name]["params"]
    assert (world_of(case).classes, case.max_steps) == (theirs["n_hits"], theirs["t_max"])
    np.testing.assert_allclose(world_of(case).first_hit_chances, theirs["initial_hit_probs"], atol=1e-9)


def test_the_smallest_case_has_ottos_statistics():
    ours = evaluate(load_case("isotropic-19"), episodes=10_000, workers=1)
    assert ours.mean_steps == pytest.approx(13.90, abs=3 * ours.mean_steps_se)
    assert (ours.p50, ours.p99) == pytest.approx((7.7, 84.3), rel=0.04)
