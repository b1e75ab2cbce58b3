import numpy as np
import pytest
import yaml
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st
from PIL import Image

from upwind import Controller, InputError, load_config
from upwind.config import SHIPPED
from upwind.missions.simulation import site_for_seed

MINIMAL = "arena: {bounds: [0, 0, 20, 12]}\nsensors:\n  nose: {measures: gas}\n"


@pytest.fixture
def load(tmp_path):
    def load_text(text, *overrides, **options):
        path = tmp_path / "site.yaml"
        path.write_bytes(text if isinstance(text, bytes) else text.encode())
        return load_config(path, overrides, **options)

    return load_text


def test_only_the_arena_and_the_sensors_are_required(load):
    assert Controller(load(MINIMAL)).status == "warming_up"


@pytest.mark.parametrize("name", sorted(path.stem for path in SHIPPED.glob("*.yaml")))
def test_shipped_configs_load_by_name(name):
    assert load_config(name).measuring("gas")


BOMB = "a: &a [0, 0, 0, 0, 0, 0, 0, 0, 0]\n" + "".join(
    f"{name}: &{name} [{', '.join([f'*{last}'] * 9)}]\n"
    for last, name in zip("abcdefgh", "bcdefghi", strict=True)
)


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (MINIMAL + "robot: {max_sped: 1}", "line 4: robot.max_sped: unknown key; did you mean 'max_speed'?"),
        (MINIMAL + "Rate_Hz: 5", "did you mean 'rate_hz'?"),
        (MINIMAL + "rate_hz: 5\nrate_hz: 6", "line 5: rate_hz: this key is given twice"),
        (MINIMAL + "policy: {name: infotaxi}", "unknown policy 'infotaxi'; did you mean 'infotaxis'?"),
        (MINIMAL + "policy: {name: spiral, first_gapp: 1}", "policy.first_gapp: unknown key; did you mean"),
        (MINIMAL + "robot: {max_speed: .nan}", "robot.max_speed: should be"),
        (MINIMAL + "robot: {radius: true}", "robot.radius: should be a number"),
        (MINIMAL + "time_limit_s: -1", "time_limit_s: should be greater than 0 (got -1)"),
        (
            MINIMAL + "world: {sensors: {noes: {}}}",
            "world.sensors.noes: no such sensor; did you mean 'nose'?",
        ),
        (MINIMAL + "version: 2", "version: should be 1"),
        (MINIMAL.replace("20, 12", "1e6, 12"), "each side must be between"),
        (MINIMAL.replace("0, 0, 20", "30, 0, 20"), "xmin, ymin, xmax, ymax"),
        (
            MINIMAL.replace("bounds: [0, 0, 20, 12]", "polygon: [[0,0], [1,1], [1,0], [0,1]]"),
            "crosses itself",
        ),
        (MINIMAL.replace("bounds: [0, 0, 20, 12]", "map: gone.yaml"), "gone.yaml: No such file"),
        (MINIMAL.replace("gas", "wind"), "at least one must have 'measures: gas'"),
        ("sensors: {}", "arena: is missing"),
        ("", "a config holds keys and values"),
        ("arena: [1,\n\tx", "line 2: not valid YAML"),
        (b"\x89PNG\x00\xff", "not a text file"),
        ("a: !!python/object/apply:os.getcwd []", "not valid YAML"),
        pytest.param("[" * 5000, "nested", id="deep"),
        pytest.param(BOMB, "aliases", id="alias bomb"),
        pytest.param("#" * 400_000, "larger than", id="huge"),
    ],
)
def test_a_mistake_names_the_file_and_the_cause(load, text, message):
    with pytest.raises(InputError, match=r"site\.yaml") as refusal:
        load(text)
    assert message in str(refusal.value)


def test_yaml_surprises_mean_what_was_typed(load):
    config = load(
        "\ufeff" + MINIMAL.replace("nose", "NO") + "wind: {toward_deg: 045}\r\ntime_limit_s: 1e3\r\n"
    )
    assert (list(config.sensors), config.wind.toward_deg, config.time_limit_s) == (["NO"], 45, 1000)


def test_overrides_reach_new_keys_and_list_items_and_leave_aliases_alone(load):
    text = MINIMAL.replace("nose: {", "nose: &mox {") + "  spare: *mox\n"
    config = load(text, "arena.bounds.2=30", "sensors.nose.kind=pid", "policy.casts=2", policy="surge-cast")
    assert config.arena.bounds == (0, 0, 30, 12)
    assert [sensor.kind for sensor in config.sensors.values()] == ["pid", "mox"]
    assert config.policy.options["casts"] == 2
    with pytest.raises(InputError, match=r"--set robot\.sped=1: robot\.sped: unknown key"):
        load(text, "robot.sped=1")


def test_the_controller_is_not_given_the_world_or_drivers(load):
    given = Controller(load(MINIMAL + "world: {source: {x: 1, y: 2}}")).settings.model_dump()
    assert not {"world", "base", "log"} & set(given)
    assert "driver" not in given["sensors"]["nose"]


def test_a_ros_map_is_read_beside_the_config_with_unknown_cells_blocked(load, tmp_path):
    grey = np.full((40, 60), 254, np.uint8)
    grey[:10, :10], grey[-10:, -10:] = 0, 205
    Image.fromarray(grey).save(tmp_path / "room.pgm")
    (tmp_path / "room.yaml").write_text(
        "image: room.pgm\nresolution: 0.1\norigin: [1, 2, 0]\nfree_thresh: 0.25"
    )
    arena = Controller(load(MINIMAL.replace("bounds: [0, 0, 20, 12]", "map: room.yaml"))).arena
    assert [arena.clearance(*at) > 0 for at in ((1.5, 5.5), (6.5, 2.5), (1.5, 2.5))] == [False, False, True]


KEYS = [
    "arena",
    "bounds",
    "polygon",
    "map",
    "sensors",
    "measures",
    "policy",
    "name",
    "world",
    "log",
    "robot",
    "x",
]
anything = st.recursive(
    st.none() | st.booleans() | st.floats() | st.integers() | st.sampled_from([*KEYS, "gas"]),
    lambda inner: st.lists(inner, max_size=4) | st.dictionaries(st.sampled_from(KEYS), inner, max_size=3),
    max_leaves=8,
)


@settings(max_examples=200, suppress_health_check=[HealthCheck.function_scoped_fixture])
@given(st.sampled_from(KEYS), anything)
def test_any_document_loads_or_is_refused_by_name(load, key, value):
    try:
        outcome = load(yaml.safe_dump(yaml.safe_load(MINIMAL) | {key: value})).file
    except InputError as error:
        outcome = str(error)
    assert "site.yaml" in outcome


def test_a_suite_never_draws_over_what_was_set():
    assert site_for_seed(load_config("field", ["time_limit_s=3"]), 0).time_limit_s == 3
    with pytest.raises(InputError, match=r"set world\.random_site\.wind_speed instead"):
        load_config("field", ["world.wind.speed=2"])
