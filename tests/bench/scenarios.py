"""The scenarios: which measurements make each row of the table."""

from dataclasses import dataclass, replace
from typing import Callable

import measurements as measure

KANNEL = "kannel"
ENGINES = ("file", "postgresql")
PROFILES = {"memory": "memory/memory/memory", "file": "file/file/file",
            "postgresql": "all PostgreSQL"}


@dataclass(frozen=True)
class Measurement:
    """Taken once in each run, however many rows use it."""
    function: Callable
    subject: str  # an engine, or KANNEL
    arguments: tuple = ()

    def __str__(self):
        return " ".join([self.function.__name__, self.subject, *map(str, self.arguments)])


@dataclass(frozen=True)
class Figure:
    measurement: Measurement
    field: str = "rate"


@dataclass(frozen=True)
class Row:
    """A figure, and the one to compare it with, if any."""
    work: str
    figure: Figure
    baseline: Figure | None
    unit: str = "/s"

    @property
    def more_is_better(self):
        return self.unit == "/s"

    @property
    def against_kannel(self):
        return self.baseline is not None and self.baseline.measurement.subject == KANNEL

    @property
    def measurements(self):
        return [figure.measurement for figure in (self.figure, self.baseline) if figure]

    def without_kannel(self):
        return replace(self, baseline=None) if self.against_kannel else self


def figure(function, subject, *arguments, field="rate"):
    return Figure(Measurement(function, subject, arguments), field)


def scenarios(scale):
    """The rows of each, by name."""
    kannel = figure(measure.http, KANNEL)

    def size(count):
        return max(round(count * scale), 1)

    def http(engine):
        return [Row(f"HTTP, {PROFILES[engine]}", figure(measure.http, engine), kannel)]

    def paced(what):
        ours, theirs = (figure(measure.paced, subject, field=f"{what}_p99_ms")
                        for subject in ("file", KANNEL))
        return Row(f"At 1,000/s, {what} p99, file/file/file", ours, theirs, " ms")

    def behind(function, empty, what):
        return [Row(f"Rate with {size(2_000_000):,} {what}, {PROFILES[engine]}",
                    figure(function, engine, size(2_000_000)), figure(empty, engine))
                for engine in ENGINES]

    def backlog(engine):
        def ours(field):
            return figure(measure.backlog, engine, size(1_000_000), field=field)
        where = f"{size(1_000_000):,} queued, {PROFILES[engine]}"
        return [
            Row(f"Peak memory, {where}", ours("peak_mib"), None, " MiB"),
            Row(f"Restart to the first 202, {where} (Kannel: {size(200_000):,})",
                ours("restart_ms"),
                figure(measure.restart, KANNEL, size(200_000), field="restart_ms"), " ms"),
            Row(f"Longest delay for another provider, {where}", ours("overtaking_ms"), None, " ms")]

    return {
        "http-memory": http("memory"),
        "http-file": http("file"),
        "http-postgresql": http("postgresql"),
        "receipts": [Row("HTTP with receipt and callback, file/file/file",
                         figure(measure.receipts, "file"), figure(measure.receipts, KANNEL))],
        "json-batches": [Row("JSON in batches of 100, file/file/file",
                             figure(measure.json_batches, "file"), kannel)],
        "smpp": [Row("SMPP in, file/file/file", figure(measure.smpp, "file"), kannel)],
        "paced": [paced("acknowledgement"), paced("arrival")],
        "queued": behind(measure.behind_queue, measure.http, "queued"),
        "outstanding": behind(measure.behind_receipts, measure.receipts, "receipts outstanding"),
        "steady": [Row(f"Rate in the last fifth of {300 * scale:g} s, {PROFILES[engine]}",
                       figure(measure.steady, engine, field="last_rate"),
                       figure(measure.steady, engine, field="first_rate"))
                   for engine in ENGINES],
        "slow-sync": [Row("Rate with 5 ms added to every sync, file/file/file",
                          figure(measure.slow_sync, "file"), figure(measure.http, "file"))],
        "memory": [Row(f"Peak memory while filling to {count:,} queued, file/file/file",
                       figure(measure.queue, "file", count, field="peak_mib"), None, " MiB")
                   for count in map(size, (100_000, 1_000_000, 10_000_000))],
        "idle": [Row("Idle CPU, file/file/file", figure(measure.idle, "file", field="idle_percent"),
                     None, "%")],
        "backlog": [row for engine in ENGINES for row in backlog(engine)],
    }
