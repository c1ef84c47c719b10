"""The time and the peak memory of a whole process."""

import subprocess
import sys
from typing import NamedTuple

# A child starts with its parent's peak memory as its own, so a small process stands between.
_LAUNCHER = """
import os, sys, time
start = time.perf_counter()
_, status, usage = os.wait4(os.posix_spawn(sys.argv[1], sys.argv[1:], os.environ), 0)
print(time.perf_counter() - start, usage.ru_maxrss / 1024)
sys.exit(bool(status))
"""


class Measured(NamedTuple):
    seconds: float
    megabytes: float
    lines: list[str]
    """Of its standard output."""


def run(*command: object) -> Measured:
    ended = subprocess.run([sys.executable, "-Sc", _LAUNCHER, *map(str, command)], capture_output=True, text=True)
    if ended.returncode:
        sys.exit(ended.stderr)
    *lines, figures = ended.stdout.splitlines()
    seconds, megabytes = map(float, figures.split())
    return Measured(seconds, megabytes, lines)
