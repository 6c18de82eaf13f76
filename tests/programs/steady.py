# Works and allocates for ever. Prints a round's sum 50 times a second, and whenever it changes.
import time


def steady_round():
    items = [[str(i * i % 1009)] for i in range(2000)]
    return sum(int(text) for text, in items)


last = due = 0
while True:
    total = steady_round()
    if total != last or time.monotonic() >= due:
        print("sum", total, flush=True)
        last = total
        due = time.monotonic() + 0.02
