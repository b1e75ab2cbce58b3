from contextlib import closing

import pytest
import yaml

from upwind import Config, load_config, simulate
from upwind.files.yaml_file import Document
from upwind.logs.outside.opening import open_logs
from upwind.logs.outside.records import Intake
from upwind.logs.outside.store import Span, Store
from upwind.logs.outside.ticks import Recording


@pytest.fixture(scope="session")
def finished(tmp_path_factory):
    """A simulated mission that found its source."""
    return simulate(load_config(), seed=1, out=tmp_path_factory.mktemp("runs"))


class Read:
    """The samples that the controller would get, by sensor."""

    def __init__(self, paths, config):
        self.intake, self.by_sensor, self.ticks = Intake(config), {}, []
        with closing(Store(config.measuring("gas"))) as store:
            for t, samples in Recording(
                open_logs(paths, self.intake), self.intake, store, Span(0, 1e99)
            ).batches():
                self.ticks.append(t)
                for sample in samples:
                    self.by_sensor.setdefault(sample.sensor, []).append(sample)
        self.skipped, self.notes = self.intake.tally.total, "\n".join(self.intake.tally.notes())

    def __getitem__(self, sensor):
        return self.by_sensor[sensor]

    def values(self, sensor="nose"):
        return [sample.value for sample in self[sensor]]

    def times(self, sensor="nose"):
        return [sample.t for sample in self[sensor]]


@pytest.fixture
def samples(tmp_path):
    """Reads files, given as paths or as text, by a `log` section in YAML. Keywords replace config keys."""

    def read(log, *files, **changes):
        paths = []
        for number, file in enumerate(files):
            paths.append(tmp_path / f"{'abcdef'[number]}.csv" if isinstance(file, str | bytes) else file)
            if paths[-1] is not file:
                paths[-1].write_bytes(file if isinstance(file, bytes) else file.encode())
        sensors = {"nose": {"measures": "gas"}} | ({"vane": {"measures": "wind"}} if "vane" in log else {})
        data = {
            "arena": {"bounds": [-50, -50, 50, 50]},
            "sensors": sensors,
            "log": yaml.safe_load(f"{{{log}}}"),
        }
        return Read(paths, Document("site.yaml", data | changes).validate(Config))

    return read
