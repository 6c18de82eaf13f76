"""work.py: prints how long each kind of work took, in seconds, less any wait for a processor."""
import json
import time


def calls(n=29):
    return n if n < 2 else calls(n - 1) + calls(n - 2)


def loop():
    value = 1
    for _ in range(3_000_000):
        value = (value * 5 + 1) & 31


def nested():
    """The same loop below 50 different functions, as in a web framework."""
    levels = {"level_0": loop}
    for depth in range(1, 51):
        exec(compile(f"def level_{depth}(): level_{depth - 1}()", f"{depth}.py", "exec"), levels)
    levels["level_50"]()


def own_time():
    with open("/proc/thread-self/schedstat") as totals:
        return time.monotonic() - int(totals.read().split()[1]) / 1e9


def measure(work):
    start = own_time()
    work()
    return own_time() - start


print(json.dumps({work.__name__: measure(work) for work in (calls, loop, nested)}))
