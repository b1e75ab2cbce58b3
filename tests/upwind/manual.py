"""Follows a page of the manual as a reader would: every block in order, in one folder."""

import ast
import glob
import re
import shlex
import subprocess
import textwrap
import tomllib
from pathlib import Path

import typer
import yaml

from tests.hil.live import ENVIRONMENT, UPWIND
from upwind import load_config
from upwind.cli import app
from upwind.lattice import load_case
from upwind.training.recipe import load_recipe

# What is not run, and why. Such a command's options are still parsed, and such a program's imports made.
NOT_RUN = {
    r"pip install|apt-get|run\.py dev|^source /opt/ros": "it installs or activates software",
    r"run\.py (test|lint)|pytest|benchmarks/": "it runs the tests or the benchmarks",
    r"upwind (check|drive|learn-home) ": "it opens real ports; tests/hil runs it on emulated ones",
    r"port=\"/dev/|Serial\(\"/dev/": "it opens real ports",
    r"^upwind hil .*--serve": "it runs until Ctrl-C; tests/hil runs it",
    r"^upwind train |--learn|weights=runs/FILE": "it trains for minutes, or needs what that writes",
    r"^upwind paper .*--data": "it needs data that are not shipped",
}
NOT_CODE = {"": "output or a diagram", "csv": "data", "c": "it is flashed to a board"}

# Appended to a command, so they win over its own options.
BRIEF = ["--set", "time_limit_s=1"]
SHORTENED = {
    "sim": BRIEF,
    "hil": [*BRIEF, "--set", "sensors.nose.warmup_s=0"],
    "compare": [*BRIEF, "--missions", "2", "--workers", "1"],
    "lattice": ["--episodes", "3", "--workers", "1"],
    "paper": ["--quick"],
}
# A page's YAML is part of a config, unless the page is about another kind of file.
LOADERS = {"lattice.md": load_case, "learning.md": load_recipe}
REST_OF_A_CONFIG = """
arena: {bounds: [0, 0, 20, 12]}
sensors:
  nose: {measures: gas, driver: {name: lines, port: nose}}
  vane: {measures: wind, driver: {name: nmea, port: vane}}
"""
A_BASE = {"name": "create2", "port": "base"}


def blocks(page):
    """Each fenced block's language and text."""
    found = re.findall(
        r"^ *```(\w*)\n(.*?)^ *```", page.read_text(encoding="utf-8"), re.DOTALL | re.MULTILINE
    )
    return [(language, textwrap.dedent(text)) for language, text in found]


def is_run(text):
    return not any(re.search(pattern, text) for pattern in NOT_RUN)


class Reader:
    def __init__(self, page, run_cli):
        self.page, self.run_cli = page, run_cli

    def follow(self, language, text):
        """A block that begins with a file's name in a comment is saved under it."""
        if named := re.match(r"# (\w+\.\w+)\n", text):
            Path(named[1]).write_text(text, encoding="utf-8")
        if language not in NOT_CODE:
            {"sh": self.shell, "python": self.python, "yaml": self.yaml, "toml": self.toml}[language](text)

    def shell(self, text):
        for line in text.splitlines():
            command = re.sub(
                r"^python3 run\.py (?!test|lint|dev)", "upwind ", line.partition(" # ")[0].strip()
            )
            if command.startswith("upwind "):
                self.upwind(command, 2 if "exit status 2" in line else 0)
            elif is_run(command):
                command = re.sub(r"^python ", f"{shlex.quote(UPWIND[0])} ", command)
                subprocess.run(["bash", "-ec", command], env=ENVIRONMENT, check=True)

    def upwind(self, line, expected):
        command, _, saved_as = line.partition(" > ")
        _, name, *words = shlex.split(command)
        if not is_run(command):
            typer.main.get_command(app).commands[name].make_context(name, words)
            return
        words = [name, *(path for word in words for path in self.paths(word)), *SHORTENED.get(name, [])]
        if name == "hil":  # it forks, and takes over the signals
            done = subprocess.run(
                [*UPWIND, *words], env=ENVIRONMENT, stdin=subprocess.DEVNULL, capture_output=True, text=True
            )
            status, output, errors = done.returncode, done.stdout, done.stderr
        else:
            status, output, errors = self.run_cli(*words)
        assert (status, bool(output)) == (expected, True), f"{line}\n{output}{errors}"
        if saved_as:
            Path(saved_as).write_text(output, encoding="utf-8")

    @staticmethod
    def paths(word):
        if word == "LOG" or word.endswith(".mcap"):
            return glob.glob(word) or ["mission.mcap"]  # noqa: PTH207
        return [word]

    def python(self, text):
        program = ast.parse(text)
        if not is_run(text):
            program.body = [line for line in program.body if isinstance(line, ast.Import | ast.ImportFrom)]
        exec(compile(program, self.page.name, "exec"), {"__name__": "example"})

    def yaml(self, text):
        given = yaml.safe_load(text)
        if self.page.name not in LOADERS:
            given = yaml.safe_load(REST_OF_A_CONFIG) | {"base": A_BASE} | given
        Path("example.yaml").write_text(yaml.safe_dump(given), encoding="utf-8")
        LOADERS.get(self.page.name, load_config)("example.yaml")

    def toml(self, text):
        """Does what `pip install -e .` would, given that the folder is on the path."""
        project = tomllib.loads(text)["project"]
        (metadata := Path(f"{project['name'].replace('-', '_')}-1.dist-info")).mkdir()
        (metadata / "METADATA").write_text(f"Name: {project['name']}\nVersion: {project['version']}\n")
        lines = []
        for group, entries in project["entry-points"].items():
            lines += [f"[{group}]", *(f"{name} = {target}" for name, target in entries.items())]
        (metadata / "entry_points.txt").write_text("\n".join(lines))
