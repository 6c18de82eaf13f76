"""Works in Python functions with C ones between them, in a thread and in a forked child.

Prints the ids of both processes.
"""
import os
import threading
import time


def leaf(number):
    total = 0
    for i in range(200):
        total += i * number
    return total


class Sorter:
    def run(self):
        sorted(range(100), key=lambda number: leaf(number))


def repeat(work):
    end = time.thread_time() + 0.25
    while time.thread_time() < end:
        work()


def in_child():
    leaf(1)


def in_thread():
    leaf(2)


def begin():
    repeat(Sorter().run)
    child = os.fork()
    if child == 0:
        repeat(in_child)
        os._exit(0)
    os.waitpid(child, 0)
    thread = threading.Thread(target=repeat, args=(in_thread,))
    thread.start()
    thread.join()
    print(os.getpid(), child)


begin()
