import os
import shutil
import subprocess
from pathlib import Path

import pytest


class Toolchain:
    """Builds and runs the C under test."""

    def require(self, present, package):
        if not present:
            reason = f"needs the Debian package {package}, or its equivalent"
            (pytest.fail if os.environ.get("CI") else pytest.skip)(reason)

    def require_program(self, program, package):
        self.require(shutil.which(program), package)

    def require_header(self, compiler, header, package):
        source = f"#include <{header}>\n"
        probe = subprocess.run([compiler, "-E", "-"], input=source, capture_output=True, text=True)
        self.require(probe.returncode == 0, package)

    def run(self, *command, cwd=None):
        done = subprocess.run(command, cwd=cwd, capture_output=True, text=True, timeout=120)
        assert done.returncode == 0, done.stderr
        return done.stdout

    def start(self, *command, **options):
        return Lockstep(command, **options)


class Lockstep:
    """A program that answers each line with a line. Its clock moves only when told, so load cannot matter."""

    def __init__(self, command, **options):
        arguments = [str(part) for part in command]
        self._process = subprocess.Popen(
            arguments, stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True, **options
        )

    def ask(self, *words):
        print(*words, file=self._process.stdin, flush=True)
        answer = self._process.stdout.readline()
        assert answer, f"{Path(self._process.args[0]).name} ended with status {self._process.wait()}"
        return answer.split()

    def __enter__(self):
        return self

    def __exit__(self, *_):
        self._process.kill()
        self._process.communicate()


@pytest.fixture(scope="session")
def toolchain():
    return Toolchain()
