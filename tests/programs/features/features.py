# See tests/system/runtimes.test.js.


def inner(value):
    return (value * 31 + 7) % 1000003


def hot():
    value = 1
    for _ in range(5000):
        value += 1
        value = inner(value)  # hot line
    return value


def cold():
    print("ready", flush=True)
    while True:
        hot()  # cold line


cold()
