"""What one test owns: a directory, loopback ports and child processes."""

import contextlib
import os
import re
import shutil
import signal
import socket
import subprocess
import tempfile
import time
from pathlib import Path

from . import sanitizers
from .waiting import TIMEOUT, wait_until
from .web import HOST

REPOSITORY = Path(__file__).resolve().parents[3]
BIN = Path(os.environ.get("SENDIUM_BIN", REPOSITORY / "build-test/bin")).resolve()
SANITIZED = sanitizers.built_into(BIN / "sendium")

LOG_TAIL_LINES = 60


def child_environment(extra):
    """Ours, less whatever would configure the product or send a request through a proxy."""
    inherited = {
        name: value for name, value in os.environ.items()
        if not re.match(r"SENDIUM_|SMSG_|PG|NOTIFY_SOCKET$|\w+_proxy$", name, re.IGNORECASE)
    }
    extra = {name: str(value) for name, value in (extra or {}).items()}
    return inherited | extra | sanitizers.added_options(extra)


def tied_to_us(command):
    """The command, killed by the kernel if the test runner dies."""
    return ["setpriv", "--pdeathsig", "KILL", *map(str, command)]


class Process:
    """A child whose output goes to a log. Unless a test ends it or waits for it, it must live."""

    def __init__(self, command, log_path, directory, env=None):
        self.name = log_path.stem
        self._log_path = log_path
        self._final_log = None
        self._may_end = False
        with log_path.open("wb") as log:
            self._child = subprocess.Popen(
                tied_to_us(command), cwd=directory, env=child_environment(env),
                stdin=subprocess.DEVNULL, stdout=log, stderr=log, start_new_session=True)
        self.pid = self._child.pid

    @property
    def running(self):
        return self._child.poll() is None

    def log(self):
        if self._final_log is not None:
            return self._final_log
        return self._log_path.read_text(errors="replace")

    def wait_for_log(self, pattern, timeout=TIMEOUT):
        return wait_until(lambda: re.search(pattern, self.log()),
                          f"/{pattern}/ from {self.name}", timeout)

    def signal(self, number):
        self._child.send_signal(number)

    def wait(self, timeout=60):
        """Expects the process to end. Returns its exit status, or minus the signal."""
        self._may_end = True
        return self._child.wait(timeout)

    def stop(self):
        """SIGTERM; returns the exit status."""
        self.signal(signal.SIGTERM)
        return self.wait()

    def kill(self):
        assert self.running, f"{self.name} had already ended with {self._child.returncode}"
        self.signal(signal.SIGKILL)
        self.wait()

    def ask_to_stop(self):
        """SIGTERM, if it is one of the product's programs and runs. Returns whether it was sent."""
        with contextlib.suppress(OSError):
            if self.running and Path(f"/proc/{self.pid}/exe").readlink().name.startswith("sendium"):
                self._may_end = True
                # In this order, as SIGCONT would hang the search for leaks, which stops threads.
                self.signal(signal.SIGCONT)
                self.signal(signal.SIGTERM)
                return True
        return False

    def close(self):
        """Kills it with its descendants, and returns what it did wrong."""
        faults = []
        if self.running:
            os.killpg(self.pid, signal.SIGKILL)
        elif not self._may_end:
            faults.append(f"{self.name} ended unasked, with status {self._child.returncode}")
        self._child.wait()
        self._final_log = self.log()
        if sanitizers.REPORT.search(self._final_log):
            faults.append(f"{self.name} printed a sanitizer report")
        return faults


class Sandbox:
    def __init__(self):
        # Not pytest's tmp_path, which is too long to hold a Unix socket.
        self.directory = Path(tempfile.mkdtemp(prefix="sendium-"))
        self.processes = []
        self._owned = contextlib.ExitStack()

    def __enter__(self):
        return self

    def __exit__(self, *_):
        faults = []
        with contextlib.ExitStack() as last:
            last.callback(shutil.rmtree, self.directory)
            last.push(self._owned)
            for process in self.processes:
                last.callback(lambda process=process: faults.extend(process.close()))
            if SANITIZED:
                self._let_the_product_exit()
        assert not faults, "; ".join(faults)

    def _let_the_product_exit(self):
        """Leaks are looked for at exit, so a process that is killed would keep them to itself."""
        stopping = [process for process in self.processes if process.ask_to_stop()]

        def ended_within(seconds):
            deadline = time.monotonic() + seconds
            wait_until(lambda: time.monotonic() > deadline
                       or not any(process.running for process in stopping))
            return not any(process.running for process in stopping)

        if not ended_within(0.5):
            self._owned.close()  # the peers, of which one may be withholding an answer
            ended_within(5)

    def own(self, resource):
        """Returns `resource`, and closes it when the test ends."""
        self._owned.callback(resource.close)
        return resource

    def port(self):
        """A loopback port that nobody else is given, even while its server is down.

        A socket stays bound to it without listening, which lets a server with SO_REUSEADDR in.
        """
        holder = self.own(socket.socket())
        holder.setsockopt(socket.SOL_SOCKET, socket.SO_REUSEADDR, 1)
        holder.bind((HOST, 0))
        return holder.getsockname()[1]

    def spawn(self, name, command, env=None):
        log_path = self.directory / f"{name}-{len(self.processes)}.log"
        self.processes.append(Process(command, log_path, self.directory, env))
        return self.processes[-1]

    def run(self, *command, env=None, timeout=60):
        """Runs a command to its end. Returns a CompletedProcess with text output."""
        result = subprocess.run(
            tied_to_us(command), cwd=self.directory, env=child_environment(env), timeout=timeout,
            stdin=subprocess.DEVNULL, capture_output=True, text=True, errors="replace")
        assert not sanitizers.REPORT.search(result.stderr), result.stderr
        return result

    def log_tails(self):
        return [(f"log of {process.name}", "\n".join(process.log().splitlines()[-LOG_TAIL_LINES:]))
                for process in self.processes]
