#!/usr/bin/env python3
"""Measures what `spvsect launch` with no steps adds to applications' time.

    layer_overhead.py SPVSECT ROUNDS APP...

Each round runs an application both ways, in alternating order. The figure is the median of the
rounds' ratios, with its 95% confidence interval. The status is 1 if the time on the clock grows by
more than 5%.
"""

import math
import resource
import statistics
import subprocess
import sys
import time
from pathlib import Path

MOST_GROWTH = 0.05


def processor_seconds() -> float:
    usage = resource.getrusage(resource.RUSAGE_CHILDREN)
    return usage.ru_utime + usage.ru_stime


def measure(command: list[str]) -> tuple[float, float]:
    """Seconds on the clock, and of the processor."""
    clock, processor = time.monotonic(), processor_seconds()
    subprocess.run(command, check=True, capture_output=True)
    return time.monotonic() - clock, processor_seconds() - processor


def interval(values: list[float]) -> tuple[float, float]:
    """For their median. It assumes nothing about how they are distributed."""
    ordered = sorted(values)
    outside = max(0, math.floor((len(values) - 1.96 * math.sqrt(len(values))) / 2) - 1)
    return ordered[outside], ordered[-1 - outside]


def main() -> int:
    spvsect, rounds, *applications = sys.argv[1:]
    status = 0
    for application in applications:
        commands = [[application], [spvsect, "launch", "--", application]]
        measure(commands[1])
        pairs = []
        for number in range(int(rounds)):
            order = 1 if number % 2 else -1
            pairs.append([measure(command) for command in commands[::order]][::order])
        alone = statistics.median(plain[0] for plain, _ in pairs)
        clocks, processors = (
            [layered[kind] / plain[kind] - 1 for plain, layered in pairs]
            for kind in range(2)
        )
        clock, (low, high) = statistics.median(clocks), interval(clocks)
        print(
            f"{Path(application).name}: {alone:.2f} s,",
            f"clock {clock:+.1%} ({low:+.1%} to {high:+.1%}),",
            f"processor {statistics.median(processors):+.1%}",
        )
        status |= clock > MOST_GROWTH
    return status


if __name__ == "__main__":
    sys.exit(main())
