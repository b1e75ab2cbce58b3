"""The manual's examples work as printed."""

import re
from pathlib import Path

import pytest

from upwind import load_config

ROOT = Path(__file__).parents[2]


def examples(page, language):
    return re.findall(rf"```{language}\n(.*?)```", (ROOT / "docs" / page).read_text(), re.DOTALL)


def test_python_examples_run(tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    for code in examples("python.md", "python"):
        exec(code, {})
    assert "found" in capsys.readouterr().out


@pytest.mark.parametrize("page", ["configuration.md", "replay.md", "ros.md"])
def test_config_examples_load(page, tmp_path):
    (tmp_path / "site.yaml").write_text(examples(page, "yaml")[0])
    assert load_config(tmp_path / "site.yaml").measuring("gas")


def test_links_between_pages_lead_somewhere():
    for page in [ROOT / "README.md", *(ROOT / "docs").glob("*.md")]:
        for target, anchor in re.findall(r"\]\((?!http)([^)#]*)#?([^)]*)\)", page.read_text()):
            linked = page.parent / target if target else page
            assert linked.exists(), f"{page.name}: {target}"
            if anchor:
                headings = re.findall(r"^#+ (.*)", linked.read_text(), re.MULTILINE)
                assert anchor in {
                    re.sub(r"[^\w -]", "", title.lower()).replace(" ", "-") for title in headings
                }
