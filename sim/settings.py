"""The simulated truth. What is left out takes a default or, where noted, is drawn from the seed."""

from typing import Annotated, Literal

from pydantic import AfterValidator, Field

from upwind.controller.schema import NonNegative, Number, Point, Positive, Settings
from upwind.controller.settings import MAX_ARENA_M

Share = Annotated[Number, Field(ge=0, le=1)]
WindSpeed = Annotated[NonNegative, Field(le=50)]
Meander = Annotated[NonNegative, Field(le=180)]
Side = Annotated[NonNegative, Field(le=MAX_ARENA_M)]


class SourceSettings(Settings):
    x: Number | None = None
    """Drawn if left out."""
    y: Number | None = None
    """Drawn if left out."""
    z: Number = 0.0
    """Metres above the nose."""
    rate: NonNegative = 0.5
    """In ppm m³/s; 0 for a site with no leak."""
    on_s: Positive = 60.0
    """How long it releases between pauses."""
    off_s: NonNegative = 0.0
    """How long each pause lasts."""


class OtherSource(Settings):
    x: Number
    """Metres east."""
    y: Number
    """Metres north."""
    z: Number = 0.0
    """Metres above the nose."""
    rate: Positive = 0.5
    """In ppm m³/s."""


class Shift(Settings):
    """A lasting change of direction, counter-clockwise."""

    at_s: Number
    """When it begins."""
    turn_deg: Number
    """Counter-clockwise."""
    over_s: Positive = 10.0
    """How long the turn takes."""


class Calms(Settings):
    every_s: Positive
    """From one to the next."""
    for_s: Positive
    """How long each lasts."""


class Recording(Settings):
    """A table of measured wind, which takes the place of `speed`, meander and gusts."""

    file: str
    """The table."""
    time: str
    """Its column of seconds or of ISO dates."""
    u: str
    """Its column of the x component, in m/s."""
    v: str
    """Its column of the y component."""
    dates: bool = False
    """True if `time` holds dates."""


class WindSettings(Settings):
    recording: Recording | None = None
    """Real wind in place of speed, meander and gusts, played from a random row and turned by `toward_deg`."""
    speed: WindSpeed | None = None
    """In m/s. By default that of the config's steady `wind`, or 0.8."""
    toward_deg: Number | None = None
    """By default that of the config's steady `wind`, or drawn."""
    meander_deg: Meander = 12.0
    """The direction's standard deviation."""
    meander_s: Positive = 15.0
    """The direction's correlation time."""
    gust: Share = 0.15
    """The speed's standard deviation, as a share of it."""
    gust_s: Positive = 5.0
    """The speed's correlation time."""
    eddies: Share = 0.12
    """Each component's standard deviation across space, as a share of the speed."""
    eddy_size: Positive = 2.0
    """In metres."""
    stirring: Annotated[NonNegative, Field(le=10)] = 0.02
    """The m/s of eddies that remain in still air."""
    shifts: Annotated[list[Shift], Field(max_length=1000)] = []
    """A list of lasting changes of direction."""
    calms: Calms | None = None
    """Spells of still air."""


class PlumeSettings(Settings):
    model: Literal["filaments", "puffs"] = "filaments"
    """`puffs` are the [square puffs](learning.md#gymnasium) of Singh et al. (2023). They ignore eddies and
    every key here but `streakiness`, and need one steady source and no walls."""
    puffs_per_s: Annotated[Positive, Field(le=10_000)] = 20.0
    """From each source."""
    radius: Positive = 0.04
    """A new puff's standard deviation, in metres."""
    growth: NonNegative = 0.002
    """Of its squared radius, in m²/s."""
    diffusivity: NonNegative = 0.003
    """Of its random walk, in m²/s."""
    streakiness: Annotated[NonNegative, Field(le=3)] = 1.2
    """The deviation of log concentration at fine scales."""


class SensorModel(Settings):
    """How one simulated sensor behaves. A value left out takes the default of its kind."""

    rate_hz: Annotated[Positive, Field(le=1000)] = 10.0
    """Of its samples. Under `hil` the default is [the device's](hil.md#the-devices)."""
    latency_s: NonNegative = 0.0
    """Until a sample arrives."""
    dropout: Share = 0.0
    """The chance of losing each sample."""
    outages: list[tuple[Number, Number]] = []
    """`[[from, until], ...]` in seconds, during which it is silent."""
    noise: NonNegative | None = None
    """Standard deviation, in the sensor's units. By default 0.04 m/s for wind, and 0 for a pose."""
    rise_s: Positive | None = None
    """Gas: the time constant of a rise."""
    recovery_s: Positive | None = None
    """Gas: the time constant of a fall."""
    exponent: Annotated[Positive, Field(le=2)] | None = None
    """Gas: it reads `baseline + gain ((1 + ppm)^exponent - 1)`."""
    gain: Positive | None = None
    """Gas: see `exponent`."""
    baseline: Positive | None = None
    """Gas: the reading in clean air."""
    drift: NonNegative | None = None
    """Gas: the baseline's standard deviation over some minutes."""
    step: NonNegative | None = None
    """Gas: the converter's step."""
    ceiling: Positive | None = None
    """Gas: the highest reading."""
    odometry_drift: Share = 0.0
    """Pose: metres of error for each square root of a metre driven."""


def _ordered(ends: tuple[float, float]) -> tuple[float, float]:
    if ends[0] > ends[1]:
        raise ValueError("give the lowest value, then the highest")
    return ends


Ordered = AfterValidator(_ordered)
Range = Annotated[tuple[NonNegative, NonNegative], Ordered]


class RandomSite(Settings):
    """Each seed draws its own arena, time limit, wind, release rate and kind of gas sensor."""

    arena_m: Annotated[tuple[Side, Side], Ordered] = (6.0, 60.0)
    """The range of the longer side. The other is a half to all of it."""
    crossings: Positive | None = 15.0
    """The time limit, in crossings of the longer side at full speed. `null` keeps `time_limit_s`."""
    wind_speed: Annotated[tuple[WindSpeed, WindSpeed], Ordered] = (0.3, 3.0)
    """A range in m/s, log-uniform."""
    meander_deg: Annotated[tuple[Meander, Meander], Ordered] = (5.0, 30.0)
    """A range."""
    release_range: Annotated[Number, Field(ge=1)] = 1000.0
    """The strongest release rate over the weakest, log-uniform."""
    pid_share: Share = 0.25
    """Of sites with a PID. The others have a MOX sensor."""
    rise_s: Range = (0.5, 5.0)
    """A range, for a MOX sensor."""
    recovery_s: Range = (5.0, 20.0)
    """A range, for a MOX sensor."""
    shift_deg: Range = (0.0, 0.0)
    """The range of one lasting wind shift, early in the search."""
    stated_wind_error_deg: NonNegative = 10.0
    """The deviation of the config's steady `wind` from the true mean."""
    obstacles: Annotated[int, Field(ge=0, le=100)] = 0
    """The most boxes and walls on a site."""


# What a suite draws, and the key of `world.random_site` that governs it.
DRAWN = {
    "arena": "arena_m",
    "time_limit_s": "crossings",
    "world.wind.speed": "wind_speed",
    "world.wind.meander_deg": "meander_deg",
    "world.wind.toward_deg": None,
    "world.source.rate": "release_range",
    "sensors.*.kind": "pid_share",
    "world.sensors.*.rise_s": "rise_s",
    "world.sensors.*.recovery_s": "recovery_s",
}


class LandscapeSettings(Settings):
    """Odours for homing, in place of any source."""

    kind: Literal["linear", "curved", "turbulent"] = "linear"
    """A `curved` odour falls as 1 / distance from its source."""
    home: Point | None = None
    """`[x, y]`; drawn if left out."""
    distance: Positive = 15.0
    """Metres from home to the start, where one of them is drawn and there is room."""
    level: Positive = 20.0
    """The ppm of each odour at home."""
    gradient: NonNegative = 0.5
    """In ppm a metre."""
    toward_deg: dict[str, Number] = {}
    """By sensor, the direction in which its odour grows. Two that are drawn cross at 45 to 90 degrees."""
    noise_m: NonNegative = 3.0
    """The noise of each tenth of a second equals the signal this far from home."""
    correlation: Annotated[Number, Field(ge=0, lt=1)] = 0.3
    """Of the noise, between any two odours."""
    source_distance: Annotated[Number, Field(ge=2)] = 50.0
    """Curved: metres from home to each odour's source."""
    stirring: Annotated[Positive, Field(le=10)] = 0.5
    """Turbulent: the deviation of each component of the flow, in m/s."""
    eddy_size: Positive = 10.0
    """Turbulent: the longest wavelength, in metres."""
    mixing_s: Positive = 4.0
    """Turbulent: the time in which air takes on the odours of where it is."""
    learn_s: Annotated[Number, Field(ge=5, le=86_400)] = 120.0
    """Spent at home first, if `policy.home` is left out."""


class WorldSettings(Settings):
    landscape: LandscapeSettings | None = None
    """[Odours for homing](homing.md#simulated-landscapes), in place of any source."""
    random_site: RandomSite | None = None
    """Each seed draws [its own site](simulator.md#suites-of-random-sites). A range is `[lowest, highest]`."""
    start: Literal["outside_plume", "anywhere"] = "outside_plume"
    """How a start or source that is left out is drawn."""
    source: SourceSettings = SourceSettings()
    """The leak to be found."""
    other_sources: Annotated[list[OtherSource], Field(max_length=20)] = []
    """A list of further leaks."""
    wind: WindSettings = WindSettings()
    """The true wind."""
    plume: PlumeSettings = PlumeSettings()
    """How gas spreads."""
    sensors: dict[str, SensorModel] = {}
    """How each behaves, by its name or `pose`. A gas sensor's defaults follow [its
    kind](simulator.md#the-world)."""
