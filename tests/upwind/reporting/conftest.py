import html
import json
import re

import pytest

from upwind import Controller, load_config, report, simulate
from upwind.logs.playback import Playback
from upwind.missions.mission import Mission
from upwind.missions.result import Result


@pytest.fixture(scope="session")
def found(tmp_path_factory):
    config = load_config("default", ["arena.origin=[51.4769, -0.0005]"])
    result = simulate(config, 2, tmp_path_factory.mktemp("found"))
    assert result.status == "found"
    return result


@pytest.fixture
def record(tmp_path):
    """Writes a `drive` log of the given ticks. Keywords replace fields of its result."""

    def write(config, batches, **instead):
        playback = Playback(batches)
        with Mission(Controller(config), "drive", tmp_path) as mission:
            for _ in mission.ticks([playback], playback, playback, to_the_end=True):
                pass
            if not mission.controller.finished:
                mission.controller.end("time limit")
            mission.finish(result := Result(**mission.outcome(**instead)))
        return result.log

    return write


@pytest.fixture
def read(tmp_path):
    """Reports a log. The report gains the page's visible `text`, and the slider's `data`."""

    def written(log, config=None, **options):
        page = report(log, config, out=tmp_path, **options)
        source = page.page.read_text("utf-8")
        markup = re.sub(r"<(script|style)\b.*?</\1>", "", source, flags=re.DOTALL)
        assert not re.search(r"\b(nan|inf|None(?! were))\b", re.sub(r'"data:.*?"', "", markup))
        page.text = " ".join(html.unescape(re.sub(r"<[^>]*>", " ", markup)).split())
        if data := re.search(r'id="data">(.*?)</script>', source):
            page.data = json.loads(data[1], parse_constant=pytest.fail)
        return page

    return written
