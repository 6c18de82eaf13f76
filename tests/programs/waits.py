"""waits.py SECONDS: half of the time is `waiting`, and half `working`."""

import sys
import time


def waiting():
    time.sleep(0.02)


def working(end):
    while time.monotonic() < end:
        sum(range(200))


def main(seconds):
    start = time.monotonic()
    waited = 0
    while (before := time.monotonic()) < start + seconds:
        waiting()
        waited += time.monotonic() - before
        working(start + 2 * waited)


main(float(sys.argv[1]))
