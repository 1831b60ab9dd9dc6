"""Headless Chromium with one page, driven through the DevTools protocol on a pair of pipes."""

import base64
import itertools
import json
import os
import select
import sys
from pathlib import Path

from harness.waiting import TIMEOUT, wait_until


class Browser:
    """`requests` has each URL that the page asked for, and `errors` its console's objections."""

    def __init__(self, sandbox):
        self.requests = []
        self.errors = []
        self._ids = itertools.count(1)
        self._unread = b""
        self._session = None

        home = sandbox.directory / "chromium"
        home.mkdir()
        pipes = [home / "commands", home / "answers"]
        for pipe in pipes:
            os.mkfifo(pipe)
        self._commands, self._answers = (
            sandbox.own(open(pipe, "r+b", buffering=0)) for pipe in pipes)
        launcher = Path(__file__).with_name("chromium.py")
        sandbox.spawn("chromium", [sys.executable, "-I", launcher, *pipes],
                      {"HOME": home, "TMPDIR": home})

        target = self.call("Target.createTarget", url="about:blank")["targetId"]
        self._session = self.call("Target.attachToTarget", targetId=target,
                                  flatten=True)["sessionId"]
        for domain in ("Log", "Network", "Runtime"):
            self.call(f"{domain}.enable")

    def call(self, method, **parameters):
        command = {"id": next(self._ids), "method": method, "params": parameters}
        if self._session:
            command["sessionId"] = self._session
        self._commands.write(json.dumps(command).encode() + b"\0")
        while (message := self._receive()).get("id") != command["id"]:
            self._note(message.get("method"), message.get("params"))
        assert "error" not in message, f"{method}: {message['error']}"
        return message["result"]

    def _receive(self):
        while b"\0" not in self._unread:
            assert select.select([self._answers], [], [], TIMEOUT)[0], "Chromium does not answer"
            self._unread += self._answers.read(1 << 16)
        message, _, self._unread = self._unread.partition(b"\0")
        return json.loads(message)

    def _note(self, event, details):
        if event == "Network.requestWillBeSent":
            self.requests.append(details["request"]["url"])
        elif event == "Runtime.exceptionThrown":
            self.errors.append(str(details["exceptionDetails"]))
        elif event == "Runtime.consoleAPICalled":
            self.errors.append(str(details["args"]))
        elif event == "Log.entryAdded" and details["entry"]["level"] in ("warning", "error"):
            self.errors.append(details["entry"]["text"])

    def open(self, url):
        """Leaves the last page, and forgets its requests and errors."""
        self.call("Page.navigate", url="about:blank")
        self.evaluate("0")
        self.requests.clear()
        self.errors.clear()
        self.call("Page.navigate", url=url)

    def emulate(self, width=1280, height=900, scheme="light", scale=1):
        self.call("Emulation.setDeviceMetricsOverride", width=width, height=height,
                  deviceScaleFactor=scale, mobile=False)
        self.call("Emulation.setEmulatedMedia",
                  features=[{"name": "prefers-color-scheme", "value": scheme}])

    def evaluate(self, expression):
        answer = self.call("Runtime.evaluate", expression=expression, returnByValue=True,
                           awaitPromise=True)
        assert "exceptionDetails" not in answer, answer["result"]
        return answer["result"].get("value")

    def text(self, selector="body"):
        """What the element shows, on one line; "" if there is none."""
        shown = self.evaluate(f"document.querySelector({json.dumps(selector)})?.innerText")
        return " ".join((shown or "").split())

    def wait_for(self, selector, text):
        """Waits until the element shows `text`, among other things. Returns all that it shows."""
        __tracebackhide__ = True
        return wait_until(lambda: text in (shown := self.text(selector)) and shown,
                          lambda: f"{text!r} in {self.text(selector)!r}; errors: {self.errors}")

    def enter(self, selector, text):
        """Types over what the field holds, and presses Enter."""
        self.evaluate(f"{{ const field = document.querySelector({json.dumps(selector)});"
                      "field.focus(); field.select(); }")
        self.call("Input.insertText", text=text)
        self.call("Input.dispatchKeyEvent", type="char", key="Enter", text="\r",
                  windowsVirtualKeyCode=13)

    def screenshot(self):
        """The whole page, as a PNG."""
        box = self.evaluate("document.documentElement.getBoundingClientRect().toJSON()")
        clip = {"x": 0, "y": 0, "width": box["width"], "height": box["height"], "scale": 1}
        return base64.b64decode(
            self.call("Page.captureScreenshot", clip=clip, captureBeyondViewport=True)["data"])
