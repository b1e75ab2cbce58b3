import cmath
import math

import numpy as np
import pytest

from upwind import Config, InputError, replay
from upwind.controller.estimation.survey import _correlations, _plumes
from upwind.reporting.reading import read_account

SOURCE, TOWARD_DEG = 2.3 + 1.6j, 30


def survey_config(bounds=(0, 0, 6, 5), nose=None, **changes):
    return Config.model_validate(
        {
            "arena": {"bounds": bounds},
            "sensors": {"nose": {"measures": "gas", "warmup_s": 60} | (nose or {})},
            "wind": {"toward_deg": TOWARD_DEG},
            "log": {"pose": {"x": "x", "y": "y", "z": "z"}, "gas": {"nose": "ppm_relative"}},
        }
        | changes
    )


def write_survey(path, strength=50.0, spike=0.0, order=None):
    """A patchy plume from 0.5 m up, which spreads in three dimensions unlike the fitted one."""
    rng = np.random.default_rng(0)
    x, y, z = (
        axis.ravel() for axis in np.meshgrid(np.arange(0.2, 6, 0.4), np.arange(0.1, 5, 0.4), [0.2, 0.6, 2])
    )
    offset = (x + 1j * y - SOURCE) / cmath.rect(1, math.radians(TOWARD_DEG))
    width = 0.08 + 0.2 * np.abs(offset.real) ** 0.8
    plume = (offset.real > 0) * np.exp(-(offset.imag**2 + (z - 0.5) ** 2) / (2 * width**2)) / width**2
    gas = (
        400
        + strength * plume * rng.lognormal(0, 0.4, len(x))
        + rng.normal(size=len(x))
        + spike * (np.arange(len(x)) == 300)
    )
    rows = np.column_stack([x, y, z, gas])
    np.savetxt(path, rows if order is None else order.permutation(rows), header="x y z ppm_relative")
    return path


def test_a_survey_places_its_source_in_any_order_and_its_log_does_again(tmp_path):
    result = replay(write_survey(tmp_path / "a.csv"), survey_config(), out=tmp_path)
    assert (result.status, result.samples_used) == ("found", 585)
    assert abs(complex(*result.estimate[:2]) - SOURCE) < min(0.4, result.estimate.radius95)
    assert "strongest of up to 3 heights" in result.notes[0]
    assert replay(result.log).estimate == result.estimate
    assert read_account(result.log).agrees
    falling = write_survey(tmp_path / "b.csv", -50, order=np.random.default_rng(1))
    assert replay(falling, survey_config(nose={"falls_with_gas": True})).estimate == pytest.approx(
        result.estimate, abs=0.05
    )


@pytest.mark.parametrize("spike", [0, 1000])
def test_noise_or_one_glitch_is_no_plume(tmp_path, spike):
    result = replay(write_survey(tmp_path / "a.csv", 0, spike), survey_config())
    assert (result.status, result.reason) == ("not_found", "no plume fits the readings")


def test_the_fit_is_the_correlation_with_each_plume():
    rng = np.random.default_rng(0)
    points, sources, target = (
        rng.uniform(0, 9, (40, 2)) @ [1, 1j],
        np.array([1 + 2j, 3 + 3j]),
        rng.normal(size=40),
    )
    target = (target - target.mean()) / np.linalg.norm(target - target.mean())
    plumes = np.concatenate([*_plumes(points, sources, 0.4)], axis=1)
    expected = [[max(np.corrcoef(plume, target)[0, 1], 0) for plume in each] for each in plumes]
    assert _correlations(points, sources, 0.4, target) == pytest.approx(np.array(expected), abs=1e-4)


def test_a_forgotten_time_column_is_not_a_survey(tmp_path):
    (tmp_path / "a.csv").write_text("Time (s),x,y,z,ppm_relative\n0,1,1,0,5\n")
    config = survey_config()
    with pytest.raises(InputError, match=r"log\.time: is missing, .* 'Time \(s\)'"):
        replay(tmp_path / "a.csv", config)
    with pytest.raises(InputError, match="needs 10 places"):
        replay(tmp_path / "a.csv", config, overrides=["log.time=null"])


def test_the_wind_tunnels_source_is_placed_better_than_by_the_strongest_reading(shared):
    config = survey_config((-1.2, -1.2, 1.2, 1.2), wind=None)
    measured = config.changed(["sensors.vane.measures=wind", "log.wind.vane={u: u, v: v, frame: world}"])
    folder = shared("data/wind-tunnel")
    for result, source in (
        (replay([folder / "exp8_setupC_pid.csv", folder / "exp8_setupC_wind.csv"], measured), (0.73, -0.284)),
        (
            replay(folder / "exp3_setupB_mics5524.csv", config, overrides=["wind.toward_deg=180"]),
            (0.783, 0.017),
        ),
    ):
        assert math.dist(result.estimate[:2], source) < min(0.2, result.estimate.radius95)
