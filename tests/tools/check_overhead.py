#!/usr/bin/env python3
"""Measures what `spvsect check` costs, beside the validation layer's GPU-assisted validation.

    check_overhead.py SPVSECT ROUNDS 'APP ARGUMENTS'...

Each figure is the median of the rounds, after one that fills the driver's cache. The status is 1 if
a check takes more than three times the application's processor time and five seconds more.
"""

import os
import shlex
import statistics
import subprocess
import sys
import tempfile
import time
from pathlib import Path
from typing import NamedTuple

MOST_FACTOR = 3
MOST_ADDED_SECONDS = 5
GPU_ASSISTED = {
    "VK_INSTANCE_LAYERS": "VK_LAYER_KHRONOS_validation",
    "VK_LAYER_GPUAV_ENABLE": "1",
    "VK_LAYER_VALIDATE_CORE": "0",
}


class Cost(NamedTuple):
    """`seconds` includes all that a process started, and the other two do not."""

    seconds: float
    own_seconds: float
    own_megabytes: float


def measure(command: list[str], variables: dict[str, str], worst_status: int) -> Cost:
    quiet = subprocess.DEVNULL
    child = subprocess.Popen(
        command, env=os.environ | variables, stdout=quiet, stderr=quiet
    )
    process, peak = Path(f"/proc/{child.pid}"), 0
    while not os.waitid(os.P_PID, child.pid, os.WEXITED | os.WNOHANG | os.WNOWAIT):
        for line in (process / "status").read_text().splitlines():
            if line.startswith("VmHWM:"):
                peak = int(line.split()[1])
        time.sleep(0.01)
    fields = (process / "stat").read_text().rpartition(")")[2].split()
    ticks = [int(field) / os.sysconf("SC_CLK_TCK") for field in fields[11:15]]
    if not 0 <= child.wait() <= worst_status:
        return Cost(float("nan"), float("nan"), float("nan"))
    return Cost(sum(ticks), sum(ticks[:2]), peak / 1000)


def median_cost(
    rounds: int, command: list[str], variables: dict[str, str], worst_status: int
) -> Cost:
    costs = [measure(command, variables, worst_status) for _ in range(rounds + 1)]
    return Cost(*map(statistics.median, zip(*costs[1:], strict=True)))


def main() -> int:
    spvsect, rounds, *applications = sys.argv[1:]
    status = 0
    for application in applications:
        command = shlex.split(application)
        alone = median_cost(int(rounds), command, {}, 0).seconds
        peer = median_cost(int(rounds), command, GPU_ASSISTED, 0).seconds
        with tempfile.TemporaryDirectory() as output:
            checking = [spvsect, "check", "-o", output, "--", *command]
            checked = median_cost(int(rounds), checking, {}, 1)
        print(
            f"{Path(command[0]).name}: alone {alone:.1f} s,",
            f"GPU-assisted validation {peer:.1f} s, check {checked.seconds:.1f} s;",
            f"spvsect's own {checked.own_seconds:.1f} s, {checked.own_megabytes:.0f} MB",
            flush=True,
        )
        budget = max(MOST_FACTOR * alone, alone + MOST_ADDED_SECONDS)
        status |= not checked.seconds <= budget
    return status


if __name__ == "__main__":
    sys.exit(main())
