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
    x: Number | None = None  # drawn if left out
    y: Number | None = None
    z: Number = 0.0  # m above the nose
    rate: NonNegative = 0.5  # ppm m^3/s; 0 for a site with no leak
    on_s: Positive = 60.0
    off_s: NonNegative = 0.0


class OtherSource(Settings):
    x: Number
    y: Number
    z: Number = 0.0
    rate: Positive = 0.5


class Shift(Settings):
    """A lasting change of direction, counter-clockwise."""

    at_s: Number
    turn_deg: Number
    over_s: Positive = 10.0


class Calms(Settings):
    every_s: Positive
    for_s: Positive


class Recording(Settings):
    """A table of measured wind, which takes the place of `speed`, meander and gusts."""

    file: str
    time: str  # the columns: seconds or ISO dates,
    u: str  # and the components in m/s
    v: str
    dates: bool = False


class WindSettings(Settings):
    recording: Recording | None = None
    speed: WindSpeed | None = None  # m/s; else the config's steady wind, or 0.8
    toward_deg: Number | None = None  # else the config's steady wind, or drawn
    meander_deg: Meander = 12.0  # standard deviation of direction
    meander_s: Positive = 15.0  # its correlation time
    gust: Share = 0.15  # standard deviation of speed, as a share of it
    gust_s: Positive = 5.0
    eddies: Share = 0.12  # standard deviation of each component across space, as a share of the speed
    eddy_size: Positive = 2.0  # m
    stirring: Annotated[NonNegative, Field(le=10)] = 0.02  # m/s of eddies that remain in still air
    shifts: Annotated[list[Shift], Field(max_length=1000)] = []
    calms: Calms | None = None


class PlumeSettings(Settings):
    model: Literal["filaments", "puffs"] = "filaments"  # puffs take only the streakiness from below
    puffs_per_s: Annotated[Positive, Field(le=10_000)] = 20.0
    radius: Positive = 0.04  # m, a new puff's standard deviation
    growth: NonNegative = 0.002  # m^2/s added to its square
    diffusivity: NonNegative = 0.003  # m^2/s of the puffs' own random walk
    streakiness: Annotated[NonNegative, Field(le=3)] = 1.2  # deviation of log concentration within a puff


class SensorModel(Settings):
    """How one simulated sensor behaves. A value left out takes the default of its kind."""

    rate_hz: Annotated[Positive, Field(le=1000)] = 10.0
    latency_s: NonNegative = 0.0
    dropout: Share = 0.0  # chance of losing each sample
    outages: list[tuple[Number, Number]] = []  # silent from, until (s)
    noise: NonNegative | None = None  # standard deviation, in the sensor's units
    # Gas sensors
    rise_s: Positive | None = None
    recovery_s: Positive | None = None
    exponent: Annotated[Positive, Field(le=2)] | None = None
    gain: Positive | None = None
    baseline: Positive | None = None
    drift: NonNegative | None = None  # standard deviation of the baseline over some minutes
    step: NonNegative | None = None  # of the converter
    ceiling: Positive | None = None
    # Pose
    odometry_drift: Share = 0.0  # m of error for each square root of a metre driven


def _ordered(ends: tuple[float, float]) -> tuple[float, float]:
    if ends[0] > ends[1]:
        raise ValueError("give the lowest value, then the highest")
    return ends


Ordered = AfterValidator(_ordered)
Range = Annotated[tuple[NonNegative, NonNegative], Ordered]


class RandomSite(Settings):
    """Each seed draws its own arena, time limit, wind, release rate and kind of gas sensor."""

    arena_m: Annotated[tuple[Side, Side], Ordered] = (6.0, 60.0)  # the longer side; the other is 0.5-1 of it
    crossings: Positive | None = 15.0  # of the longer side at full speed; None keeps time_limit_s
    wind_speed: Annotated[tuple[WindSpeed, WindSpeed], Ordered] = (0.3, 3.0)  # m/s, log-uniform
    meander_deg: Annotated[tuple[Meander, Meander], Ordered] = (5.0, 30.0)
    release_range: Annotated[Number, Field(ge=1)] = 1000.0  # strongest over weakest, log-uniform
    pid_share: Share = 0.25  # the other sites have a MOX sensor
    rise_s: Range = (0.5, 5.0)
    recovery_s: Range = (5.0, 20.0)
    shift_deg: Range = (0.0, 0.0)  # one lasting wind shift, early in the search
    stated_wind_error_deg: NonNegative = 10.0  # deviation of the config's steady `wind` from the true mean
    obstacles: Annotated[int, Field(ge=0, le=100)] = 0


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
    home: Point | None = None  # drawn if left out
    distance: Positive = 15.0  # m from home to the start, where one of them is drawn and there is room
    level: Positive = 20.0  # ppm of each odour at home
    gradient: NonNegative = 0.5  # ppm a metre
    toward_deg: dict[str, Number] = {}  # by sensor, the direction in which its odour grows; else drawn
    noise_m: NonNegative = 3.0  # the noise of each tenth of a second equals the signal this far from home
    correlation: Annotated[Number, Field(ge=0, lt=1)] = 0.3  # of the noise, between any two odours
    source_distance: Annotated[Number, Field(ge=2)] = 50.0  # curved: m from home to each odour's source
    stirring: Annotated[Positive, Field(le=10)] = 0.5  # turbulent: m/s, the deviation of each component,
    eddy_size: Positive = 10.0  # m, the longest wavelength,
    mixing_s: Positive = 4.0  # and the time in which air takes on the odours of where it is
    learn_s: Annotated[Number, Field(ge=5, le=86_400)] = 120.0  # spent at home, if policy.home is left out


class WorldSettings(Settings):
    landscape: LandscapeSettings | None = None
    random_site: RandomSite | None = None
    start: Literal["outside_plume", "anywhere"] = "outside_plume"  # how an open start or source is drawn
    source: SourceSettings = SourceSettings()
    other_sources: Annotated[list[OtherSource], Field(max_length=20)] = []
    wind: WindSettings = WindSettings()
    plume: PlumeSettings = PlumeSettings()
    sensors: dict[str, SensorModel] = {}
