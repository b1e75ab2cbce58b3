"""Before a simulated homing mission, the robot spends a while at home."""

from upwind.config import Config
from upwind.controller.kernels import compile_kernels
from upwind.controller.policies import POLICIES
from upwind.controller.schema import Named
from upwind.home import Home, measure_home, settling_s
from upwind.sim.sensors import GasSensor
from upwind.sim.settings import LandscapeSettings, SensorModel
from upwind.sim.world import World


def _with_landscape(config: Config) -> Config:
    landscape = config.world.landscape or LandscapeSettings()
    return config.model_copy(update={"world": config.world.model_copy(update={"landscape": landscape})})


def visit_home(config: Config, seed: int, seconds: float) -> Home:
    """What this seed's sensors read at its home, on another day than the mission's."""
    config = _with_landscape(config)
    with config.blamed():
        wait_s = settling_s(config)
        world = World(config, config.world, seed, at_home=True)
        noses = [
            GasSensor(name, sensor, config.world.sensors.get(name, SensorModel()), world)
            for name, sensor in config.measuring("gas").items()
        ]
        compile_kernels()
        samples = [sample for nose in noses for sample in nose.poll(wait_s + seconds) if sample.t >= wait_s]
        return measure_home(config, samples)


def raised_at_home(config: Config, seed: int) -> Config:
    """Fill in what the policy has yet to learn.

    A config with no `world.landscape` remembers a real place, which says nothing about the simulated one.
    """
    options = dict(config.policy.options)
    if config.world.landscape is None:
        options = {key: value for key, value in options.items() if not isinstance(value, dict)}
        options.pop("age_s", None)
    config = _with_landscape(config)
    assert config.world.landscape
    if not options.get("home"):
        options |= visit_home(config, seed, config.world.landscape.learn_s).for_policy()
    if "toward_deg" in config.policy.options and not options.get("toward_deg"):
        with config.blamed():
            landscape = World(config, config.world, seed).landscape
        assert landscape
        options["toward_deg"] = {
            name: landscape.toward_deg[name] + 180 * config.sensors[name].falls_with_gas
            for name in options["home"]
        }
    return config.model_copy(update={"policy": POLICIES.resolve(Named(name=config.policy.name, **options))})
