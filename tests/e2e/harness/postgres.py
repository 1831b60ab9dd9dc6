"""A private PostgreSQL server, the schemas in it that gateways store to, and a proxy before it."""

import contextlib
import itertools
import os
import re
import select
import signal
import socket
import subprocess
import threading
from pathlib import Path

from .sandbox import REPOSITORY, Sandbox, child_environment
from .waiting import wait_until
from .web import HOST

PASSWORD = "postgres-secret"
COMMIT = b"COMMIT\0"
COMMITTED = b"C\0\0\0\x0b" + COMMIT  # the server's CommandComplete


def parent_of(status_file):
    with contextlib.suppress(OSError):
        return int(status_file.read_text().rpartition(")")[2].split()[1])


def state_of(pid):
    with contextlib.suppress(OSError):
        return Path(f"/proc/{pid}/stat").read_text().rpartition(")")[2].split()[0]


class PostgresServer:
    """Running from the start. `options` are server settings: `PostgresServer(fsync="off")`."""

    def __init__(self, port=None, standby_of=None, **options):
        self._sandbox = Sandbox()  # of its own, as the server may run as another user
        self._options = [f"--{name}={value}" for name, value in options.items()]
        self._numbers = itertools.count(1)
        self._frozen = []
        self._programs = Path(subprocess.check_output(["pg_config", "--bindir"], text=True).strip())
        self.port = port or self._sandbox.port()
        if standby_of:
            self._copy(standby_of)
        self.start()

    def _copy(self, primary):
        source, cluster = primary._sandbox.directory, self._sandbox.directory / "cluster"
        self._sandbox.run(
            self._programs / "pg_basebackup", "--host", source, "--port", primary.port,
            "--username=postgres", "--pgdata", cluster, "--write-recovery-conf", "--no-sync",
            "--checkpoint=fast").check_returncode()
        self._sandbox.run("chown", "--recursive", "--reference", source, cluster).check_returncode()

    def spawn(self):
        """Starts it without waiting."""
        self.process = self._sandbox.spawn("postgres", [
            REPOSITORY / "tests/postgres.sh", self._sandbox.directory, self.port, *self._options])

    def is_ready(self):
        assert self.process.running, self.process.log()
        return re.search("ready to accept (read-only )?connections", self.process.log())

    def start(self):
        self.spawn()
        wait_until(self.is_ready, "PostgreSQL to start", timeout=60)

    def kill(self):
        """SIGKILL to all its processes, so that whatever was only in its buffers is lost."""
        self.freeze()
        self._signal_frozen(signal.SIGKILL)
        self.process.wait()
        killed, self._frozen = self._frozen, []
        wait_until(lambda: all(state_of(pid) in (None, "Z") for pid in killed), "its end")

    def stop(self, immediately=False):
        """A fast shutdown; or an immediate one, which the next start recovers from as a crash."""
        self.process.signal(signal.SIGQUIT if immediately else signal.SIGINT)
        self.process.wait()

    def enable_tls(self):
        """Restarts it with a certificate for the loopback address, whose path is returned."""
        directory = self._sandbox.directory
        key, certificate = directory / "server.key", directory / "server.crt"
        self._sandbox.run(
            "openssl", "req", "-x509", "-newkey", "rsa:2048", "-nodes", "-subj", f"/CN={HOST}",
            "-keyout", key, "-out", certificate).check_returncode()
        os.chown(key, directory.stat().st_uid, -1)
        self._options += ["--ssl=on", f"--ssl_key_file={key}", f"--ssl_cert_file={certificate}"]
        self.stop()
        self.start()
        return certificate

    def freeze(self):
        """Suspends all its processes. Connections stay open, and nothing answers."""
        self.process.signal(signal.SIGSTOP)
        wait_until(lambda: state_of(self.process.pid) == "T", "PostgreSQL to fork no more")
        self._frozen = [self.process.pid] + [
            int(path.parent.name) for path in Path("/proc").glob("[0-9]*/stat")
            if parent_of(path) == self.process.pid]
        self._signal_frozen(signal.SIGSTOP)

    def thaw(self):
        self._signal_frozen(signal.SIGCONT)
        self._frozen = []

    def _signal_frozen(self, number):
        for pid in reversed(self._frozen):
            with contextlib.suppress(ProcessLookupError):
                os.kill(pid, number)

    def client(self, program, *arguments, user="sendium", script="", env=None):
        """Runs psql, pg_dump or the like on the database, and returns its output."""
        result = subprocess.run(
            [self._programs / program, "--host", self._sandbox.directory, "--port", str(self.port),
             "--username", user, "--dbname", "sendium", *arguments],
            input=script, env=child_environment(env), capture_output=True, text=True, timeout=120)
        assert result.returncode == 0, result.stderr
        return result.stdout

    def set_password(self, password):
        self.client("psql", "--no-psqlrc", "--command", f"ALTER ROLE sendium PASSWORD '{password}'")

    def new_schema(self):
        return PostgresSchema(self, f"test_{next(self._numbers)}")

    def close(self):
        with self._sandbox:
            self.thaw()
            if self.process.running:
                self.stop(immediately=True)


class PostgresSchema:
    """A name that no other test has. The product creates the schema."""

    def __init__(self, server, name):
        self.server = server
        self.name = name
        self.password = PASSWORD
        self.port = server.port  # where the product is told to connect

    @property
    def url(self):
        return f"postgresql://sendium@{HOST}:{self.port}/sendium"

    @property
    def settings(self):
        return {"sendium.storage.postgresql.url": self.url,
                "sendium.storage.postgresql.password": self.password,
                "sendium.storage.postgresql.schema": self.name}

    def sql(self, script, user="sendium"):
        """Runs statements in the schema. Returns a line for each row, with | between columns."""
        return self.server.client(
            "psql", "--no-psqlrc", "--quiet", "--no-align", "--tuples-only", "-vON_ERROR_STOP=1",
            user=user, script=script, env={"PGOPTIONS": f"-c search_path={self.name}"}).strip()


class CommitCutter:
    """A loopback proxy before PostgreSQL, which cuts a connection in the middle of a COMMIT.

    It relays until the transaction that holds `marker`. Then, by `fate`, its COMMIT is:

    lost        never seen by the server
    unanswered  carried out, and its answer lost
    delayed     kept, with the server's side of the connection open, until deliver_delayed()

    `down` is then set, and new connections are dropped until the test clears it.
    """

    def __init__(self, port, server_port, marker, fate):
        self.port = port
        self.down = False
        self._server_port = server_port
        self._marker = marker
        self._fate = fate
        self._delayed = None
        self._listener = socket.create_server((HOST, port))
        threading.Thread(target=self._accept, daemon=True).start()

    def _accept(self):
        with contextlib.suppress(OSError):
            while True:
                client, _ = self._listener.accept()
                threading.Thread(target=self._serve, args=(client,), daemon=True).start()

    def _serve(self, client):
        with client, contextlib.suppress(OSError):
            if not self.down:
                with socket.create_connection((HOST, self._server_port)) as server:
                    self._relay(client, server)

    def _relay(self, client, server):
        sent = b""
        while True:
            source = select.select([client, server], [], [])[0][0]
            data = source.recv(1 << 20)
            if not data:
                return
            if source is client and self._marker:
                sent += data
                if COMMIT in sent.partition(self._marker)[2]:
                    return self._cut(server, data)
            (server if source is client else client).sendall(data)

    def _cut(self, server, data):
        before, commit, after = data.rpartition(COMMIT)
        server.sendall(data if self._fate == "unanswered" else before)
        if self._fate == "unanswered":
            answer = b""
            while COMMITTED not in answer:
                answer += (more := server.recv(1 << 20))
                assert more, "the server did not commit"
        elif self._fate == "delayed":
            self._delayed = server.dup(), commit + after
        self._marker = None
        self.down = True

    def deliver_delayed(self):
        if self._delayed:
            server, rest = self._delayed
            self._delayed = None
            with server, contextlib.suppress(OSError):
                server.sendall(rest)

    def close(self):
        self.deliver_delayed()
        self._listener.shutdown(socket.SHUT_RDWR)
        self._listener.close()
