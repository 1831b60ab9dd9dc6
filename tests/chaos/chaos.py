"""Kills the gateway's processes at random under steady traffic, and accounts for every message.

Single and multipart messages come in over HTTP, JSON and SMPP, and all ask for receipts. A kill is
a SIGKILL to one or several of the four services and PostgreSQL, which are then started again.
Meanwhile the provider keeps refusing some recipients, the wall clock steps and the disk fills. The
exit status is 1 if a row of the table fails, and then the logs are kept. A seed repeats the kills,
but not the instruction at which each one lands.
"""

import argparse
import collections
import math
import shutil
import signal
import sys
import tempfile
import time
import traceback
from datetime import datetime, timedelta, timezone
from pathlib import Path
from random import Random

sys.path.insert(0, str(Path(__file__).resolve().parents[1] / "e2e"))

import checks  # noqa: E402
from checks import Row  # noqa: E402
from harness import SERVICES, Gateway, PostgresServer, Sandbox, json_api, storage  # noqa: E402
from harness.small_disk import SmallDisk  # noqa: E402
from harness.wall_clock import WallClock  # noqa: E402
from killer import Killer  # noqa: E402
from plan import POSTGRES, plan  # noqa: E402
from provider import WINDOW, Provider  # noqa: E402
from traffic import Traffic  # noqa: E402

PATIENCE = 30
BALLAST_BATCHES = 20
DISK_SIZE = "256m"


def positive(text):
    if int(text) < 1:
        raise ValueError(text)
    return int(text)


def parse_options():
    parser = argparse.ArgumentParser(
        prog="tests/chaos/run.sh", description=__doc__, allow_abbrev=False,
        formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--engine", action="append", choices=(*storage.ENGINES, "memory"),
                        help="of every stage (file, then postgresql); memory shows a failure")
    parser.add_argument("--kills", type=positive, default=200,
                        help="on each engine (200); fewer leave memory unjudged")
    parser.add_argument("--seed", type=int, default=Random().randrange(10 ** 6),
                        help="of the kills and the texts (a random one)")
    parser.add_argument("--rate", type=positive, default=200, help="messages a second (200)")
    return parser.parse_args()


def make_gateway(sandbox, engine, provider, postgres):
    gateway = Gateway(sandbox)
    gateway.use_profile(f"{engine}/{engine}/{engine}", postgres and postgres.new_schema())
    gateway.add_provider("upstream", provider, {"windowSize": WINDOW, "retry.longest": "5s"})
    # Unfinished groups must not hold up the end, nor a pool of connections pass for a leak.
    gateway.set_instance("smpp", {"reassembling.timeoutMillis": 3000})
    gateway.settings["sendium.callbacks.concurrency"] = 8
    gateway.settings["sendium.storage.file.reserve"] = "32MiB"
    return gateway


def load_ballast(gateway, batches):
    """Fills the store's bounded caches, whose growth would pass for a leak, with messages that are
    not due before tomorrow. Returns their number."""
    tomorrow = datetime.now(timezone.utc) + timedelta(days=1)
    batch = [json_api.message(text="ballast " * 75, send_at=tomorrow.isoformat())] * 1000
    return sum("id" in result for _ in range(batches)
               for result in json_api.accepted(json_api.post(gateway, batch))["messages"])


def drain(gateway, provider, ballast):
    """Waits for as long as the queues shrink, and returns what is left in them."""
    def outstanding():
        counts = dict(zip(storage.STAGES, storage.depths(gateway)))
        for kind in ("awaited", "outbox"):
            counts[kind] = gateway.metric("stage-store", "sendium_dlr_records", kind=kind)
        counts["receipts at the provider"] = provider.receipts_kept()
        return {kind: count for kind, count in counts.items()
                if count != (ballast if kind == "pending" else 0)}

    least, deadline = {}, time.monotonic() + PATIENCE
    while (counts := outstanding()) and time.monotonic() < deadline:
        for kind, count in counts.items():
            if count is not None and count < least.get(kind, math.inf):
                least[kind], deadline = count, time.monotonic() + PATIENCE
        time.sleep(0.2)
    return [f"{kind}: {count}" for kind, count in counts.items()]


def describe(kills, killer, traffic, provider):
    """The rows that show how hard the run was."""
    yield Row("Kills (of several at once)",
              f"{len(kills)} ({sum(len(kill.victims) > 1 for kill in kills)})")
    for name, count in sorted(collections.Counter(death.name for death in killer.deaths).items()):
        starting = sum(death.starting for death in killer.deaths if death.name == name)
        yield Row(f"  of {name} (while starting or recovering)", f"{count} ({starting})")
    yield Row("  of dispatcher with submits unanswered",
              sum(death.name == "dispatcher" and death.submits > 0 for death in killer.deaths))
    yield Row("  of ingress with requests unanswered",
              sum(death.name == "ingress" and death.requests > 0 for death in killer.deaths))
    yield Row("Steps of the wall clock", sum(kill.clock_error is not None for kill in kills))
    yield Row("Times that the disk was full", killer.disk_fills)
    yield Row("Parts that the provider refused", provider.refusals)
    yield Row("Longest time from a restart to sending", f"{max(killer.recoveries):.1f} s")
    events = traffic.events()
    yield Row("Requests unanswered, refused, replayed",
              f"{events['unanswered']}, {events['refused']}, {events['replayed']}")
    yield Row("Receipts that the provider sent again", provider.receipts_resent)


def run(sandbox, engine, options):
    """Returns the rows of the table."""
    postgres = sandbox.own(PostgresServer()) if engine == "postgresql" else None
    provider = sandbox.own(Provider(sandbox.port(), Random(f"{options.seed} provider")))
    gateway = make_gateway(sandbox, engine, provider, postgres)
    clock, disk = WallClock(gateway), SmallDisk(gateway, DISK_SIZE) if engine == "file" else None
    gateway.start()
    ballast = load_ballast(gateway, min(options.kills // 10, BALLAST_BATCHES))
    traffic = sandbox.own(Traffic(gateway, options.rate, options.seed))
    killer = Killer(gateway, postgres, provider, traffic, clock, disk)
    kills = plan(Random(options.seed), options.kills, SERVICES + (POSTGRES,) * bool(postgres))

    for number, kill in enumerate(kills, 1):
        killer.carry_out(kill)
        if number % 20 == 0:
            print(f"{engine}: {number} kills, {len(traffic.messages)} messages", file=sys.stderr)
    killer.await_recovery()
    traffic.finish()
    provider.relents, calm_since = True, time.monotonic()
    outstanding = drain(gateway, provider, ballast)
    killer.calm_spells.append((calm_since, time.monotonic()))
    gateway.stop()

    return [
        *describe(kills, killer, traffic, provider),
        *checks.delivery(traffic.messages, provider.copies),
        *checks.progress(traffic.messages, provider.first_tried_at, killer.calm_spells),
        *checks.receipts(traffic.messages, traffic.receipts()),
        *checks.duplicates(provider.copies),
        checks.none_of("Queues that did not drain", outstanding),
        *(row for name in SERVICES for row in checks.flatness(name, killer.samples[name]))]


def print_table(rows):
    print(f"{'':50} {'Found':>16} {'Required':>10}")
    for row in rows:
        verdict = "FAILED" if row.failed else "ok" if row.required else ""
        print(f"{row.what:50} {row.found:>16} {row.required:>10}  {verdict}".rstrip())
        for example in row.examples if row.failed else ():
            print(f"    {example}")


def passes(engine, options):
    print(f"{engine}: seed {options.seed}, {options.rate} messages a second", flush=True)
    began, passed = time.monotonic(), False
    with Sandbox() as sandbox:
        try:
            rows = run(sandbox, engine, options)
            print_table(rows)
            passed = not any(row.failed for row in rows)
        except (AssertionError, OSError):
            traceback.print_exc()
        if not passed:
            kept = tempfile.mkdtemp(prefix="sendium-chaos-")
            for log in sandbox.directory.glob("*.log"):
                shutil.copy(log, kept)
            print(f"The services' logs are in {kept}")
    print(f"{engine}: {'passed' if passed else 'FAILED'} in {time.monotonic() - began:.0f} s\n",
          flush=True)
    return passed


def main():
    options = parse_options()
    for number in (signal.SIGINT, signal.SIGTERM):
        signal.signal(number, lambda *_: sys.exit("interrupted"))
    return int(not all([passes(engine, options) for engine in options.engine or storage.ENGINES]))


if __name__ == "__main__":
    sys.exit(main())
