"""Medians over the runs, as plain data, as Markdown and as a chart."""

import os
import re
import subprocess
import tempfile
from html import escape
from pathlib import Path
from statistics import median

from measurements import FAULTS
from scenarios import KANNEL

OURS, THEIRS = "#1f6feb", "#9aa4b1"


def hardware():
    model = re.search(r"^model name\s*: (.*)", Path("/proc/cpuinfo").read_text(), re.M)
    memory = os.sysconf("SC_PHYS_PAGES") * os.sysconf("SC_PAGE_SIZE") / 2**30
    file_system = subprocess.check_output(
        ["df", "--output=fstype", tempfile.gettempdir()], text=True).split()[-1]
    return (f"{len(os.sched_getaffinity(0))} cores of {model[1] if model else os.uname().machine}, "
            f"{memory:.0f} GiB, data on {file_system}")


def summarise_row(row, results):
    def middle(figure):
        return median(run[figure.field] for run in results[figure.measurement])

    value = middle(row.figure)
    baseline = middle(row.baseline) if row.baseline else None
    ratio = value / baseline if baseline else None
    faults = {fault: sum(run[fault] for run in results[row.figure.measurement]) for fault in FAULTS}
    return {"work": row.work, "value": value, "unit": row.unit, "baseline": baseline,
            "against_kannel": row.against_kannel, "ratio": ratio,
            "more_is_better": row.more_is_better, **faults}


def summarise_measurement(runs):
    """Faults are totals, since a median would hide the one run that lost a message."""
    return {"rate": median(run["rate"] for run in runs),
            **{fault: sum(run[fault] for run in runs) for fault in FAULTS},
            "cpu_us": {name: median(run["cpu_us"][name] for run in runs)
                       for name in runs[0]["cpu_us"]},
            "runs": runs}


def summarise(rows, results, run_count, scale):
    """`results` has, for each Measurement, the list of its runs."""
    return {"hardware": hardware(), "runs": run_count, "scale": scale,
            "rows": [summarise_row(row, results) for row in rows],
            "measurements": {str(measurement): summarise_measurement(runs)
                             for measurement, runs in results.items()}}


def amount(value, unit=""):
    return "" if value is None else (f"{value:,.0f}" if value >= 100 else f"{value:.3g}") + unit


def table(headings, lines):
    return "".join(f"| {' | '.join(map(str, cells))} |\n"
                   for cells in [headings, ["---"] * len(headings), *lines])


def row_cells(row):
    unit = row["unit"]
    return [row["work"], amount(row["value"], unit),
            ("Kannel " if row["against_kannel"] else "") + amount(row["baseline"], unit),
            amount(row["ratio"], "x"), row["lost"], row["duplicated"]]


def cpu_text(cpu_us):
    return ", ".join(f"{name} {amount(spent)}" for name, spent in cpu_us.items())


def markdown(summary):
    return "\n".join([
        f"Medians of {summary['runs']} run(s) at scale {summary['scale']:g}, on "
        f"{summary['hardware']}.\n",
        table(["Work", "Result", "Against", "Ratio", "Lost", "Duplicated"],
              map(row_cells, summary["rows"])),
        table(["Load", "Messages/s", *map(str.capitalize, FAULTS), "CPU µs per message"],
              [[name, amount(load["rate"]), *(load[fault] for fault in FAULTS),
                cpu_text(load["cpu_us"])]
               for name, load in summary["measurements"].items() if load["cpu_us"]])])


def svg(summary):
    """A bar for each figure and its baseline. Rows of the same unit share a scale."""
    rows, shapes, top = summary["rows"], [], 16

    def text(x, y, content, size=12):
        shapes.append(f'<text x="{x:.0f}" y="{y}" font-size="{size}">{escape(content)}</text>')

    for row in rows:
        longest = max(max(other["value"], other["baseline"] or 0)
                      for other in rows if other["unit"] == row["unit"])
        direction = "" if row["more_is_better"] else " (less is better)"
        text(16, top + 12, row["work"] + direction, 13)
        top += 18
        other = KANNEL.capitalize() if row["against_kannel"] else "baseline"
        for value, colour, name in (row["value"], OURS, "Sendium-C"), (row["baseline"], THEIRS,
                                                                       other):
            if value is not None:
                width = max(560 * value / (longest or 1), 1)
                shapes.append(
                    f'<rect x="16" y="{top}" width="{width:.0f}" height="14" fill="{colour}"/>')
                text(22 + width, top + 11, f"{amount(value, row['unit'])} {name}")
                top += 16
        top += 12
    text(16, top + 8, summary["hardware"], 11)
    return "\n".join([
        f'<svg xmlns="http://www.w3.org/2000/svg" width="760" height="{top + 24}" '
        'font-family="sans-serif" fill="#1f2328">',
        '<rect width="100%" height="100%" fill="#fff"/>', *shapes, "</svg>\n"])
