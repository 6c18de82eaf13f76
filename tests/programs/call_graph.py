"""call_graph.py SECONDS: goes through every way of entering a Python function, each for so long.

A line that enters a function has its name, in the code or in a comment. So a stack with a wrong
name, a wrong line, or a frame too many or too few has a step that the source lacks.
"""
import os
import sys
import threading
import time


def leaf(steps):
    total = 0
    for step in range(steps):
        total += step
    return total


def left():
    return leaf(0)


def right():
    return leaf(1)


class Größe:
    def __init__(self):
        self.size = leaf(2)

    def 排序(self):
        sorted(range(20), key=leaf)


def produce():
    for _ in range(5):
        yield leaf(2)


async def inner():
    return leaf(5)


async def outer():
    return await inner()


def calls():
    for _ in range(20):
        left()
        right()
        Größe()  # __init__


def callbacks():
    Größe.排序(None)
    sum(produce())
    for _ in produce():
        pass
    try:
        outer().send(None)
    except StopIteration:
        pass


def even():
    return leaf(100)


def odd():
    return leaf(100)


def churn():
    for number, callee in enumerate(["even", "odd"] * 2):
        made = {"even": even, "odd": odd}
        source = f"def made_{number}():" + "\n" * number + f"\n for _ in range(9): {callee}()"
        exec(compile(source, f"<made_{number}>", "exec"), made)  # <module>
        made.pop(f"made_{number}")()


def descend(depth):
    return descend(depth - 1) if depth else leaf(200_000)


def deep():
    descend(1499)


def too_deep():
    descend(4199)


def repeat(work):
    end = time.thread_time() + SECONDS
    while time.thread_time() < end:
        work()  # calls callbacks churn deep too_deep


def in_thread():
    repeat(calls)


def in_child():
    repeat(callbacks)
    os._exit(0)


def main():
    sys.setrecursionlimit(20_000)
    for work in calls, callbacks, churn, deep, too_deep:
        repeat(work)
    if os.fork() == 0:
        in_child()
    os.wait()
    threads = [threading.Thread(target=in_thread) for _ in range(2)]
    for thread in threads:
        thread.start()
    for thread in threads:
        thread.join()


SECONDS = float(sys.argv[1])
main()
