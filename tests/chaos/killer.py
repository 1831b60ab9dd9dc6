"""Carries out kills, and notes what each one hit and what the spared service holds."""

import collections
import os
import re
import signal
import time
from pathlib import Path
from typing import NamedTuple

from harness import SERVICES, wait_until
from plan import POSTGRES, STORAGE

# What each process logs when it is fit for work.
STARTED = {"ingress": "started;", "router": "started;", "dispatcher": "bound to",
           "stage-store": "recovered:", POSTGRES: "ready to accept"}


class Death(NamedTuple):
    name: str
    starting: bool
    submits: int  # that the provider had not answered
    requests: int  # that the ingress had not answered


class Sample(NamedTuple):
    memory: int  # resident KiB that no file backs
    descriptors: int


def sample(pid):
    status = Path(f"/proc/{pid}/status").read_text()
    return Sample(int(re.search(r"RssAnon:\s*(\d+)", status)[1]),
                  len(os.listdir(f"/proc/{pid}/fd")))


class Killer:
    def __init__(self, gateway, postgres, provider, traffic, clock, disk):
        """`disk` is None unless the store is on files."""
        self.deaths = []
        self.samples = collections.defaultdict(list)  # of each service, while it was spared
        self.recoveries = []  # the seconds from a restart until messages flowed again
        self.calm_spells = []  # each (start, end) of a time in which nothing was wrong
        self.disk_fills = 0
        self._clock = clock
        self._disk = disk
        self._gateway = gateway
        self._postgres = postgres
        self._provider = provider
        self._traffic = traffic
        self._restarted_at = time.monotonic()

    def carry_out(self, kill):
        self._await_moment(kill)
        in_flight = self._provider.unanswered(), self._traffic.unanswered()
        self._freeze(kill.victims)  # so that none sees another die
        for name in kill.victims:
            (self._postgres if name == POSTGRES else self._gateway[name]).kill()
            self.deaths.append(
                Death(name, STARTED[name] not in self._process(name).log(), *in_flight))
        self._provider.dispatcher_life += "dispatcher" in kill.victims

        self._step_clock(kill, before=False)
        time.sleep(kill.outage)
        for name in kill.victims:
            self._postgres.spawn() if name == POSTGRES else self._gateway.spawn(name)
        self._restarted_at = time.monotonic()

    def _await_moment(self, kill):
        if kill.starting:
            self._sample(kill.spared)
            wait_until(self._process(kill.starting).log, f"{kill.starting} to log something")
            time.sleep(kill.delay)
            return
        self.await_recovery()
        if kill.full_disk and self._disk:
            self._disk.fill()
            self.disk_fills += 1
            time.sleep(kill.full_disk)
            self._disk.clear()
            self._await_flow()
        self._step_clock(kill, before=True)
        calm_since = time.monotonic()
        time.sleep(kill.delay)
        self._sample(kill.spared)
        self._await_submits()
        self.calm_spells.append((calm_since, time.monotonic()))
        if kill.stall and (stalled := [name for name in kill.victims if name in STORAGE]):
            self._freeze(stalled)
            time.sleep(kill.stall)

    def _step_clock(self, kill, before):
        if kill.clock_error is not None and before == (kill.steps_before and not kill.starting):
            self._clock.set(kill.clock_error)

    def _sample(self, name):
        if name:
            assert self._gateway[name].running, f"{name} ended unasked"
            self.samples[name].append(sample(self._gateway[name].pid))

    def _process(self, name):
        return self._postgres.process if name == POSTGRES else self._gateway[name]

    def await_recovery(self):
        self._await_flow()
        self.recoveries.append(time.monotonic() - self._restarted_at)

    def _await_flow(self):
        for name in (POSTGRES,) * bool(self._postgres) + SERVICES:
            wait_until(lambda: self._is_ready(name), f"{name} to be ready again", timeout=60)
        self._await_submits()

    def _await_submits(self):
        def submitting():
            self._traffic.check()
            return self._provider.unanswered()
        wait_until(submitting, "messages to reach the provider again")

    def _is_ready(self, name):
        if name == POSTGRES:
            return self._postgres.is_ready()
        assert self._gateway[name].running, f"{name} ended unasked"
        return self._gateway.is_ready(name)

    def _freeze(self, names):
        for name in sorted(names, key=POSTGRES.__eq__):  # which takes the longest
            if name == POSTGRES:
                self._postgres.freeze()
            else:
                self._gateway[name].signal(signal.SIGSTOP)
