import json
import re
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest
from PIL import Image

from upwind.controller.errors import InputError
from upwind.lattice import Searcher, first_steps, learn, load_case, search
from upwind.papers import duque, vergassola

MODEL = "model: {emission: 1, lifetime: 4}\n"
MANUAL = (Path(__file__).parents[2] / "docs/lattice.md").read_text()


def test_json_has_the_statistics(run_cli):
    status, out, _ = run_cli(
        "lattice", "windy-medium", "--episodes", 50, "--workers", 1, "--seed", 3, "--json"
    )
    result = json.loads(out)
    assert status == 0
    assert 30 < result["mean_steps"] < result["p99"] < result["total_steps"]
    assert 0 < result["mean_steps_se"] < 20
    assert result["p_fail"] < 1e-3


@pytest.mark.parametrize("size", ["[21]", "[9, 7]", "[5, 5, 5]"])
def test_a_users_case_is_run_and_drawn(run_cli, size):
    Path("case.yaml").write_text(f"size: [3, 3]\n{MODEL}")
    status, out, _ = run_cli("lattice", "case.yaml", "--set", f"size={size}", "--workers", 1, "--picture")
    assert (status, "Mean steps" in out) == (0, True)
    assert len(list(Path("runs").glob("*.png"))) == 1


def test_figures_that_do_not_exist_are_null(run_cli):
    changes = ["--set", "source=[0, 0]", "--set", "max_steps=2"]
    result = json.loads(run_cli("lattice", "isotropic-19", *changes, "--workers", 1, "--json")[1])
    assert (result["p_fail"], result["mean_steps"], result["p99"]) == (1, None, None)


def test_a_mask_may_be_a_picture_beside_the_case(tmp_path):
    Image.fromarray(np.array([[255, 0, 0], [255, 255, 255]], np.uint8)).save(tmp_path / "room.PNG")
    (tmp_path / "case.yaml").write_text(f"mask: room.PNG\nstart: [0, 0]\n{MODEL}")
    assert Searcher(load_case(tmp_path / "case.yaml")).sites.tolist() == [[0, 0], [0, 1], [1, 0], [2, 0]]


@pytest.mark.parametrize(
    ("text", "options", "said"),
    [
        ("- 1", [], "keys and values"),
        (MODEL, [], "give a size"),
        ("size: [9, 9]", [], "give a model"),
        (f"{MODEL}sise: [9, 9]", [], "line 2: sise: unknown key; did you mean 'size'?"),
        (f"{MODEL}size: [9000, 9000]", [], "the limit"),
        (f"{MODEL}size: [1]", [], "two open sites"),
        (f"{MODEL}size: [9]\nlattice: hexagonal", [], "two dimensions"),
        (f"{MODEL}size: [9, 9]\nstart: [9, 4]", [], "start: there is no open site"),
        (f"{MODEL}size: [9, 9]\nsource: [4, 4]", [], "not be on the source"),
        (f"{MODEL}size: [9, 9]", ["--set", "model.wind=[1]"], "model.wind: should have 2"),
        (f"{MODEL}size: [9, 9]", ["--set", "model.radius=3"], "exceed the radius"),
        (f"{MODEL}mask: '... ..'", [], "equally long rows"),
        (f"{MODEL}mask: '## ##'", [], "two open sites"),
        (f"{MODEL}mask: case.yaml", [], "cannot be read"),
        ("movie: {file: gone.gif, source_pixel: [0, 0], threshold: 9}", [], "gone.gif: No such file"),
        (f"{MODEL}size: [9, 9]", ["--policy", "infotaxi"], "did you mean 'infotaxis'?"),
        (f"{MODEL}size: [9, 9]", ["--policy", "infotaxis:steps=9"], "from 1 to 6"),
        (f"{MODEL}size: [9, 9]", ["--policy", "greedy:steps=2"], "the only settings"),
        (f"{MODEL}size: [9, 9]", ["--policy", "lookahead:weights="], "the only settings"),
        (f"{MODEL}size: [9, 9]", ["--policy", "greedy", "--learn"], "leave out --policy"),
        (f"{MODEL}size: [9]", ["--learn"], "two dimensions"),
    ],
)
def test_a_mistake_is_named(run_cli, text, options, said):
    Path("case.yaml").write_text(text)
    status, out, errors = run_cli("lattice", "case.yaml", *options)
    assert (status, out) == (2, "")
    assert said in errors
    assert not list(Path().glob("runs/*"))


@pytest.mark.parametrize(
    ("mistake", "said"),
    [
        (lambda case: Searcher(case).step(1.0, 0), "move 1.0"),
        (lambda case: Searcher(case).step(1, float("nan")), "should be a count"),
        (lambda case: search(case, episode=-1), "episode should be"),
        (lambda case: learn(case, "runs", rounds=0), "at least 1"),
    ],
)
def test_a_mistake_in_python_is_named(tmp_path, monkeypatch, mistake, said):
    monkeypatch.chdir(tmp_path)
    with pytest.raises(InputError, match=said):
        mistake(load_case("isotropic-19"))


@pytest.mark.parametrize(
    ("imported", "spared"),
    [
        ("upwind.lattice, upwind.cli.progress", "upwind.controller.estimation.foresight"),
        ("upwind.missions.simulation", "upwind.controller.lattice"),
    ],
)
def test_the_lattice_and_the_robot_do_not_compile_each_other(imported, spared):
    subprocess.run(
        [sys.executable, "-c", f"import sys, {imported}; assert {spared!r} not in sys.modules"], check=True
    )


def test_the_manuals_examples_work(tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    for code in re.findall(r"```python\n(.*?)```", MANUAL, re.DOTALL):
        exec(code, {})
    assert "True" in capsys.readouterr().out
    Path("case.yaml").write_text(re.findall(r"```yaml\n(.*?)```", MANUAL, re.DOTALL)[0])
    assert search(load_case("case.yaml"), "lookahead").found


def test_duques_separatrix_is_at_40():
    assert duque.separatrix(first_steps(duque.setting())) == 40


def test_two_kinds_of_search_give_outer_peaks_in_the_simultaneity():
    quick_or_slow = np.bincount([40, 160]) / 2
    assert duque.outer_peak(duque.simultaneity(quick_or_slow)) == pytest.approx(0.2, abs=0.01)
    assert duque.outer_peak(duque.simultaneity(np.bincount(range(90, 110)) / 20)) == 0.5


def test_the_papers_run_on_a_small_scale(monkeypatch):
    monkeypatch.setattr("os.cpu_count", lambda: 1)
    monkeypatch.setattr(duque, "QUICK", duque.Samples(each=5, many=40, mapped=2, spacing=25, traced=2))
    found = {finding.quantity: finding.ours for finding in duque.run(True, 0).findings}
    assert found["Mean time inside it, r = 10 to 34"] > 1.5 * found["Mean time outside it, r = 44 to 50"]

    for name, value in {
        "SIDE": 420,
        "MIDDLE": 210,
        "DISTANCES": (25, 75, 100),
        "WITHOUT_HITS_STEPS": 400,
    }.items():
        monkeypatch.setattr(vergassola, name, value)
    monkeypatch.setattr(vergassola, "QUICK", vergassola.Samples(paths=1, each=1, drawn=8, movie=10))
    found = {finding.quantity: finding.ours for finding in vergassola.run(True, 0).findings}
    assert found["Failed searches"] == 0
    assert found["With no more hits: least time / e^(S-1)"] >= 1
    assert found["Movie: not run, as no --data was given"] is None


@pytest.mark.parametrize("given", ["data/smoke-movie", f"data/smoke-movie/{vergassola.SMOKE}"])
def test_the_smoke_movie_needs_no_case_file(shared, given):
    case = vergassola._movie_case(shared(given))
    assert (case.extent, case.source) == ((88, 51), (7, 25))
    found = {finding.quantity.strip(): finding.ours for finding in vergassola._measured(case, 20, 0)[0]}
    assert found["found, %"] >= 80


@pytest.mark.parametrize(
    ("given", "said"), [("other.gif", "a YAML case"), ("case.yaml", "a YAML case"), (".", "No such file")]
)
def test_data_that_is_no_movie_is_refused(run_cli, given, said):
    Path("case.yaml").write_text(f"size: [3, 3]\n{MODEL}")
    status, _, errors = run_cli("paper", "vergassola", "--data", given)
    assert (status, said in errors) == (2, True)
