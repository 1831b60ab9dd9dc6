"""What a service takes of the machine."""

import contextlib
import os
import re
import resource
from pathlib import Path

from . import sanitizers

MIB = 1 << 20


def _read(process, name):
    return Path(f"/proc/{process.pid}/{name}").read_text()


def cpu_seconds(process):
    stat = _read(process, "stat").rpartition(")")[2].split()
    return (int(stat[11]) + int(stat[12])) / os.sysconf("SC_CLK_TCK")


def descriptors(process):
    return len(os.listdir(f"/proc/{process.pid}/fd"))


def lowest_free_descriptor(process):
    taken = set(map(int, os.listdir(f"/proc/{process.pid}/fd")))
    return min(set(range(len(taken) + 1)) - taken)


def is_sanitized(process):
    return sanitizers.built_into(Path(f"/proc/{process.pid}/exe").resolve())


@contextlib.contextmanager
def within(gateway, mebibytes, seconds=2):
    """Caps how far the block raises each service's peak memory, and the CPU time that each takes.

    A sanitizer keeps freed memory and is slow, so under one only ten times the time applies.
    """
    def peak(process):
        return int(re.search(r"VmHWM:\s*(\d+)", _read(process, "status"))[1]) * 1024

    before = {process: (peak(process), cpu_seconds(process))
              for process in gateway.processes.values() if process.running}
    yield
    for process, (memory, cpu) in before.items():
        grown, spent = (peak(process) - memory) / MIB, cpu_seconds(process) - cpu
        print(f"{process.name} grew by {grown:.1f} MiB and took {spent:.2f} s")
        sanitized = is_sanitized(process)
        assert sanitized or grown <= mebibytes, f"{process.name} grew by {grown:.1f} MiB"
        assert spent <= seconds * (10 if sanitized else 1), f"{process.name} took {spent:.2f} s"


@contextlib.contextmanager
def descriptor_limit(process, most):
    usual = resource.prlimit(process.pid, resource.RLIMIT_NOFILE)
    resource.prlimit(process.pid, resource.RLIMIT_NOFILE, (most, usual[1]))
    yield
    resource.prlimit(process.pid, resource.RLIMIT_NOFILE, usual)
