"""Tests wait for conditions, never for fixed times."""

import time

TIMEOUT = 30


def wait_until(condition, what="the condition", timeout=TIMEOUT):
    """Returns the first true result of `condition()`. `what` is a phrase, or returns one."""
    __tracebackhide__ = True
    deadline = time.monotonic() + timeout
    pause = 0.002
    while not (result := condition()):
        if time.monotonic() > deadline:
            raise AssertionError(f"waited {timeout} s for {what() if callable(what) else what}")
        time.sleep(pause)
        pause = min(pause * 1.5, 0.05)
    return result


def wait_for_items(items, count, noun, timeout=TIMEOUT):
    """Waits until the list, which another thread fills, has `count` items. Returns a copy."""
    __tracebackhide__ = True
    wait_until(lambda: len(items) >= count, lambda: f"{count} {noun}; got {len(items)}", timeout)
    return list(items)


def timed(action):
    """What it returns, and the seconds that it took."""
    began = time.monotonic()
    return action(), time.monotonic() - began
