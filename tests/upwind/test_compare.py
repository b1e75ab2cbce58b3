import csv
import json
from pathlib import Path

import distributed
import numpy as np
import pytest
from scipy import stats

from upwind import compare
from upwind.comparing.figures import bootstrap, share

SMALL = ["world.random_site.arena_m=[6, 8]", "world.random_site.crossings=3"]
POLICIES = ["infotaxis", "surge-cast:detector=threshold"]


def run(**options):
    return compare(["field"], POLICIES, range(3), overrides=SMALL, **options)


@pytest.fixture(scope="module")
def alone():
    return run(workers=1)


def test_seeds_are_paired(alone):
    ours, theirs = ([row["time_limit_s"] for row in entry.missions] for entry in alone)
    assert ours == theirs
    assert len(set(ours)) == 3
    assert alone[0].figures["near_ratio"] == (1, 1, 1)


def test_the_numbers_do_not_depend_on_the_workers(alone):
    assert run(workers=2) == alone


def test_a_dask_cluster_gives_the_same_numbers(alone):
    options = {"host": "127.0.0.1", "dashboard_address": None, "threads_per_worker": 1, "processes": True}
    with distributed.LocalCluster(n_workers=2, **options) as cluster:
        assert run(scheduler=cluster.scheduler_address) == alone


def test_an_interrupted_run_resumes(alone, tmp_path):
    totals = []

    def interrupt_once(items, total):
        totals.append(total)
        for index, item in enumerate(items):
            if index == 4 and len(totals) == 1:
                raise KeyboardInterrupt
            yield item

    with pytest.raises(KeyboardInterrupt):
        run(workers=1, journal_in=tmp_path, progress=interrupt_once)
    (journal,) = tmp_path.iterdir()
    journal.write_bytes(journal.read_bytes()[:-9])
    assert run(workers=1, journal_in=tmp_path, progress=interrupt_once) == alone
    assert (totals, list(tmp_path.iterdir())) == ([6, 3], [])


def test_the_command_sweeps_and_writes_its_files(run_cli):
    arguments = ["compare", "default", "--missions", 2, "--set", "time_limit_s=5", "--sweep", "rate_hz=5,20"]
    output = json.loads(run_cli(*arguments, "--json")[1])
    rows = list(csv.DictReader(Path(output["summary"]).read_text().splitlines()))
    assert [row["scenario"] for row in rows] == ["default rate_hz=5", "default rate_hz=20"]
    assert (
        float(rows[0]["near_mean_s"]) == output["results"][0]["near_mean_s"] == 5
    )  # a miss counts as the limit
    assert Path(output["plot"]).stat().st_size > 10_000
    tables = run_cli(*arguments, "--missions", 1)[1]
    assert "Come near: mean" in tables
    assert "1 seed (" in tables


def test_intervals_match_scipy():
    assert share(97, 100)[1:] == pytest.approx(
        100 * np.array(stats.binomtest(97, 100).proportion_ci(method="wilson")), abs=0.01
    )
    data = np.random.default_rng(0).normal(50, 10, 400)
    assert bootstrap(np.mean, data)[1:] == pytest.approx(
        stats.norm.interval(0.95, data.mean(), stats.sem(data)), abs=0.15
    )


def test_a_column_never_bears_the_name_of_a_policy_that_did_not_run(run_cli):
    status, _, errors = run_cli("compare", "default", "--policy", "spiral", "--set", "policy.name=surge-cast")
    assert status == 2
    assert "replaces it with 'surge-cast'" in errors
