"""known_split.py SECONDS: three callers take 50, 30 and 20 percent of the time of one callee."""

import sys
import time
from itertools import repeat

LEAST_UNIT = 500


def shared(steps):
    value = 1
    for _ in repeat(None, steps):
        value = (value * 5 + 1) & 31
    return value


def caller50(unit):
    return shared(5 * unit)


def caller30(unit):
    return shared(3 * unit)


def caller20(unit):
    return shared(2 * unit)


def main(seconds):
    seed = 1
    end = time.thread_time() + seconds
    while time.thread_time() < end:
        seed = (seed * 1664525 + 1013904223) & 0xFFFFFFFF
        unit = LEAST_UNIT + (seed >> 8) % LEAST_UNIT
        caller50(unit)
        caller30(unit)
        caller20(unit)


main(float(sys.argv[1]) if len(sys.argv) > 1 else 1)
