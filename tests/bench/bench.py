"""Measures Sendium-C and Kannel on loopback, and accounts for every message.

A rate counts messages that were acknowledged and reached the provider, and were called back if
they asked to be. Data goes under TMPDIR, which should be on the disk to measure. The exit status
is 1 if Sendium-C lost, duplicated, refused or did not answer a message.
"""

import argparse
import json
import resource
import signal
import sys
from pathlib import Path

sys.path.insert(0, str(Path(__file__).resolve().parents[1] / "e2e"))

import report  # noqa: E402
from gateways import Kannel, Sendium  # noqa: E402
from harness import Sandbox  # noqa: E402
from measurements import FAULTS  # noqa: E402
from scenarios import KANNEL, scenarios  # noqa: E402

LONG = ("queued", "outstanding", "steady", "memory", "backlog")
FORMATS = {"json": lambda summary: json.dumps(summary, indent=1) + "\n",
           "markdown": report.markdown, "svg": report.svg}


def parse_options():
    known = scenarios(1)
    parser = argparse.ArgumentParser(
        prog="tests/bench/run.sh", description=__doc__, allow_abbrev=False,
        formatter_class=argparse.RawDescriptionHelpFormatter,
        epilog="scenarios (* takes minutes):\n" + "\n".join(
            f"  {name + '*' * (name in LONG):16} {rows[0].work}{', ...' * (len(rows) > 1)}"
            for name, rows in known.items()))
    parser.add_argument("scenarios", nargs="*", metavar="SCENARIO",
                        help="or `all`; by default those without a *")
    parser.add_argument("--runs", type=int, default=3, help="to take medians of (3)")
    parser.add_argument("--scale", type=float, default=1,
                        help="multiplies every duration and backlog (1)")
    parser.add_argument("--no-kannel", action="store_true", help="measure only Sendium-C")
    parser.add_argument("--bin", type=Path, metavar="FOLDER",
                        help="measure the services in this folder instead of building them")
    parser.add_argument("--tools", type=Path, required=True, help=argparse.SUPPRESS)
    for name in FORMATS:
        parser.add_argument(f"--{name}", type=Path, metavar="FILE", help=f"write {name} here")
    options = parser.parse_intermixed_args()

    options.tools = options.tools.resolve()
    options.bin = (options.bin or options.tools).resolve()
    if options.scenarios == ["all"]:
        options.scenarios = list(known)
    options.scenarios = options.scenarios or [name for name in known if name not in LONG]
    if unknown := [name for name in options.scenarios if name not in known]:
        parser.error(f"no scenario is called {unknown[0]}; there are: {', '.join(known)}")
    if options.runs < 1 or not 0 < options.scale <= 10:
        parser.error("--runs must be at least 1, and --scale above 0 and at most 10")
    if not (options.bin / "sendium-ingress").exists():
        parser.error(f"{options.bin} does not hold the services")
    for path in (getattr(options, name) for name in FORMATS):
        if path and not path.parent.is_dir():
            parser.error(f"there is no folder {path.parent}")
    return options


def take(measurement, options):
    with Sandbox() as sandbox:
        try:
            subject = (Kannel(sandbox, options) if measurement.subject == KANNEL
                       else Sendium(sandbox, options, measurement.subject))
            return measurement.function(subject, *measurement.arguments)
        except Exception:
            for title, tail in sandbox.log_tails():
                print(f"--- {title}\n{tail}", file=sys.stderr)
            raise


def main():
    options = parse_options()
    signal.signal(signal.SIGTERM, signal.default_int_handler)  # so that the sandbox is removed
    _, most_files = resource.getrlimit(resource.RLIMIT_NOFILE)
    resource.setrlimit(resource.RLIMIT_NOFILE, (min(most_files, 8192), most_files))

    rows = [row.without_kannel() if options.no_kannel else row
            for name in options.scenarios for row in scenarios(options.scale)[name]]
    results = {measurement: [] for row in rows for measurement in row.measurements}
    # Runs are the outer loop, so that a machine's slow minute falls on both gateways alike.
    for run in range(1, options.runs + 1):
        for measurement, runs in results.items():
            print(f"run {run}, {measurement}: ", end="", file=sys.stderr, flush=True)
            runs.append(take(measurement, options))
            print(report.amount(runs[-1]["rate"], "/s"),
                  *(f"{runs[-1][fault]} {fault}" for fault in FAULTS),
                  sep=", ", file=sys.stderr)
        # After every run, so that an interruption keeps the finished ones.
        summary = report.summarise(rows, results, run, options.scale)
        for name, render in FORMATS.items():
            if path := getattr(options, name):
                path.write_text(render(summary))

    print(report.markdown(summary), end="")
    return any(run[fault] for measurement, runs in results.items() if measurement.subject != KANNEL
               for run in runs for fault in FAULTS)


if __name__ == "__main__":
    sys.exit(int(main()))
