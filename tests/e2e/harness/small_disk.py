"""A stage-store whose data directory is a small file system of its own."""

import errno
import shutil
from pathlib import Path

STORE = "stage-store"


class SmallDisk:
    """It is mounted in a namespace that outlives the store, whose every start enters it."""

    def __init__(self, gateway, size):
        gateway.data.mkdir()
        gateway.settings["sendium.rpc.url"] = f"ipc://{gateway.sandbox.directory}/rpc.sock"
        holder = gateway.sandbox.spawn("disk", [
            "unshare", "--map-root-user", "--mount", "sh", "-c",
            f'mount -t tmpfs -o size={size},mode=700 disk "$0" && echo mounted && exec sleep 1d',
            gateway.data])
        holder.wait_for_log("mounted")
        gateway.wrappers[STORE] = ["nsenter", "--target", holder.pid, "--user", "--mount",
                                   "--preserve-credentials"]
        self.path = Path(f"/proc/{holder.pid}/root{gateway.data}")
        self._filler = self.path / "filler"

    def fill(self, leaving=0):
        """As another program might, until that many bytes are left."""
        with self._filler.open("wb", buffering=0) as file:
            try:
                while self.free() > leaving:
                    file.write(bytes(min(self.free() - leaving, 1 << 20)))
            except OSError as error:
                assert error.errno == errno.ENOSPC

    def clear(self):
        self._filler.unlink()

    def free(self):
        return shutil.disk_usage(self.path).free
