"""A wall clock that a test sets, for the gateway's processes alone."""

import mmap
import struct
import subprocess
from datetime import datetime, timedelta, timezone
from pathlib import Path

MINUTE = 60
HOUR = 3600


class WallClock:
    """Make it before the gateway starts."""

    def __init__(self, gateway, error=0):
        library, shared = (gateway.sandbox.directory / name for name in ("clock.so", "clock"))
        subprocess.run(["cc", "-shared", "-fPIC", "-o", library, Path(__file__).with_suffix(".c")],
                       check=True)
        shared.write_bytes(bytes(8))
        with shared.open("r+b") as file:
            self._shared = gateway.sandbox.own(mmap.mmap(file.fileno(), 0))
        gateway.env |= {"LD_PRELOAD": library, "WALL_CLOCK_ERROR": shared}
        self.set(error)

    def set(self, error):
        """Puts it that many seconds ahead of the true time."""
        self.error = error
        self._shared[:] = struct.pack("q", error)

    def shows(self, later=0):
        """The time that it will show so many seconds from now, as the JSON API takes it."""
        return (datetime.now(timezone.utc) + timedelta(seconds=self.error + later)).isoformat()
