"""Photographs the console of a gateway that has had a minute of traffic, for the README.

    deploy/install-packages.sh screenshot
    cd tests/e2e && /usr/bin/python3 -m monitoring.screenshot ../../docs/console.png
"""

import argparse
import math
import subprocess
import time
from pathlib import Path
from types import SimpleNamespace

from harness.gateway import Gateway
from harness.sandbox import BIN, Sandbox
from harness.web import HOST
from monitoring.browser import Browser

SECONDS = 58

# For each provider: the numbers that it serves, its settings, and its simulator's options.
PROVIDERS = {
    "aegean": ("30", {"connections.transceivers": 2}, ["--receipt-delay", 1500, "--reject", 4]),
    "baltic": ("49", {"tps": 50}, ["--receipt-delay", 2500, "--undelivered", 3]),
    "channel": ("44", {"connections.transceivers": 4}, ["--receipt-delay", 800]),
}


def start_gateway(sandbox):
    gateway = Gateway(sandbox).use_profile("file/file/file")
    gateway.routes = []
    for name, (prefix, settings, options) in PROVIDERS.items():
        smsc = SimpleNamespace(port=sandbox.port())
        sandbox.spawn(name, [BIN / "sendium", "simulator", "--port", smsc.port, "--delay", 40,
                             *options])
        gateway.add_provider(name, smsc, {"dlr.always": True, **settings})
        gateway.routes.append(f"{name}:to:startsWith:{prefix}")
    return gateway.start()


def rate_at(second):
    """A steady stream, and two campaigns that are more than the slowest provider takes."""
    def campaign(peak, at):
        return peak * math.exp(-((second - at) / 6) ** 2)
    return 105 + 10 * math.sin(second / 2) + campaign(130, 20) + campaign(160, 48)


def send_traffic(gateway):
    """Returns the ids."""
    prefixes = [prefix for prefix, _, _ in PROVIDERS.values()]
    began, due, ids = time.monotonic(), 0, []
    while due < SECONDS:
        time.sleep(max(began + due - time.monotonic(), 0))
        ids.append(gateway.send(to=f"{prefixes[len(ids) % len(prefixes)]}7700900123"))
        due += 1 / rate_at(due)
    return ids


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("output", type=Path)
    parser.add_argument("--width", type=int, default=1120)
    parser.add_argument("--scheme", choices=["light", "dark"], default="light")
    options = parser.parse_args()

    with Sandbox() as sandbox:
        browser = Browser(sandbox)
        browser.emulate(options.width, scheme=options.scheme, scale=1.5)
        gateway = start_gateway(sandbox)
        ids = send_traffic(gateway)
        browser.open(f"http://{HOST}:{gateway.admin_ports['stage-store']}/")
        browser.wait_for("#state", "Ready")
        browser.enter("#message-id", ids[302])
        browser.wait_for("#message", "Delivered")
        browser.evaluate("document.activeElement.blur()")
        picture = browser.screenshot()
    options.output.write_bytes(subprocess.run(
        ["pngquant", "--nofs", "--strip", "--speed", "1", "-"],
        input=picture, stdout=subprocess.PIPE, check=True).stdout)


if __name__ == "__main__":
    main()
