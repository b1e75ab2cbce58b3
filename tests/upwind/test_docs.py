"""The manual's examples work as printed, and its tables and links are current."""

import re
import shutil
from pathlib import Path

import numpy as np
import pytest
from PIL import Image

from docs import reference
from tests.upwind.manual import Reader, blocks
from upwind import load_config, simulate
from upwind.config import SHIPPED
from upwind.controller.policies import POLICIES
from upwind.controller.schema import Settings

ROOT = Path(__file__).parents[2]
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]


def name_of(page):
    return page.name


@pytest.fixture(scope="module")
def readers_files(tmp_path_factory):
    """What the pages take the reader to have."""
    folder = tmp_path_factory.mktemp("reader")
    (folder / "docs").mkdir()
    shutil.copy(SHIPPED / "uno-rover.yaml", folder / "robot.yaml")
    shutil.copy(SHIPPED / "lattice/isotropic-19.yaml", folder / "case.yaml")
    simulate(load_config("default", ["time_limit_s=1"]), out=folder).log.rename(folder / "mission.mcap")
    (folder / "site.yaml").write_text(dict(blocks(ROOT / "docs/replay.md")[:2])["yaml"])

    t = np.arange(200) / 10
    table = {"Time": 1000 * t, "X": 0.2 + t / 16, "Y": 1 + 0 * t, "U": 0 * t, "V": 0.5 + 0 * t}
    table["Gas1L"] = np.random.default_rng(0).normal(400, 1, len(t))
    files = dict.fromkeys(["flight.csv", "monday.csv", "tuesday.csv"], "X Y U V Gas1L")
    for name, columns in (files | {"gas.csv": "Gas1L", "wind.dat": "U V", "gps.txt": "X Y"}).items():
        header = ["Time", *columns.split()]
        rows = np.column_stack([table[column] for column in header])
        np.savetxt(folder / name, rows, "%g", ",", header=",".join(header), comments="")

    first, *rest = map(Image.fromarray, np.random.default_rng(0).integers(0, 60, (3, 120, 120), np.uint8))
    first.save(folder / "smoke.gif", save_all=True, append_images=rest)
    return folder


@pytest.fixture
def follow(readers_files, run_cli, tmp_path, monkeypatch):
    shutil.copytree(readers_files, tmp_path, dirs_exist_ok=True)
    monkeypatch.syspath_prepend(tmp_path)

    def every_block(page):
        for language, text in blocks(page):
            Reader(page, run_cli).follow(language, text)
        return len(blocks(page))

    return every_block


@pytest.mark.parametrize("page", [page for page in PAGES if "```" in page.read_text("utf-8")], ids=name_of)
def test_a_page_can_be_followed(page, follow):
    assert follow(page) == page.read_text("utf-8").count("```") / 2


def test_the_example_policy_finds_a_source(follow):
    follow(ROOT / "docs/policies.md")
    assert simulate(load_config(policy="upwinder")).correct


@pytest.mark.parametrize("page", reference.PAGES, ids=name_of)
def test_the_generated_tables_are_current(page):
    assert page.read_text("utf-8") == reference.regenerated(page), "run: python docs/reference.py"


def test_every_generated_table_is_on_a_page():
    marked = [at[2] for page in reference.PAGES for at in reference.MARKED.finditer(page.read_text("utf-8"))]
    assert sorted(marked) == sorted(reference.tables())


class Undescribed(Settings):
    gain: float = 1.0


def test_a_key_without_a_description_fails_the_generator():
    with pytest.raises(ValueError, match=r"gain.* has no description"):
        reference.table(["Key", "Values", "Default", "Meaning"], [*map(list, reference.rows(Undescribed))])


def test_every_policy_has_its_advice():
    advice = (ROOT / "docs/policies.md").read_text("utf-8").partition("## Settings")[0]
    assert set(re.findall(r"^\| `([\w-]+)` \|", advice, re.MULTILINE)) == set(POLICIES.built_in)


@pytest.mark.parametrize("page", PAGES, ids=name_of)
def test_links_lead_somewhere(page):
    for target, anchor in re.findall(r"\]\((?!http)([^)#]*)#?([^)]*)\)", page.read_text("utf-8")):
        linked = page.parent / target if target else page
        assert linked.exists(), target
        if anchor:
            headings = re.findall(r"^#+ (.*)", linked.read_text("utf-8"), re.MULTILINE)
            assert anchor in {re.sub(r"[^\w -]", "", title.lower()).replace(" ", "-") for title in headings}
