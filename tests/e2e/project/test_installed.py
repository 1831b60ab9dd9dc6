"""What `cmake --install` puts in a prefix. tests/package.sh tests the Debian package."""

import contextlib
import json
import os
import pty
import re
import select
import shlex
import socket
import subprocess
import tempfile
from pathlib import Path

import pytest

from harness import BIN, SERVICES, wait_until
from harness.sandbox import child_environment, tied_to_us

PROGRAMS = {"sendium", *(f"sendium-{name}" for name in (*SERVICES, "store", "simulator"))}

# Each starts a shell with the installed completion, in which Ctrl-T shows the line between marks.
SHELLS = {
    "bash": (["bash", "--norc", "-i"], """
        . {share}/bash-completion/completions/sendium
        bind -x '"\\C-t": echo "<<$READLINE_LINE>>"; READLINE_LINE='
    """),
    "zsh": (["zsh", "-f", "-i"], """
        fpath+=({share}/zsh/site-functions); autoload compinit; compinit -u -D
        show() {{ print -r "<<$BUFFER>>"; BUFFER= }}; zle -N show; bindkey -e '^T' show
    """),
}


@pytest.fixture(scope="module")
def prefix():
    with tempfile.TemporaryDirectory(prefix="sendium-prefix-") as directory:
        subprocess.run(["cmake", "--install", BIN.parent, "--prefix", directory], check=True)
        yield Path(directory)


def commands(*words):
    """Every command that runs, as its words, with the options in its help."""
    text = subprocess.check_output([BIN / "sendium", *words, "--help"], text=True)
    if " COMMAND " not in text.splitlines()[0]:
        return {" ".join(words): set(re.findall(r"^ .*?(--[\w-]+)", text, re.M))}
    return {command: options for name in re.findall(r"^  (\S+)", text, re.M)
            for command, options in commands(*words, name).items()}


class Terminal:
    """An interactive shell, typed at as a person would."""

    def __init__(self, shell, prefix, directory):
        command, setup = SHELLS[shell]
        (directory / "setup").write_text(setup.format(share=shlex.quote(str(prefix / "share"))))
        self._screen, keyboard = pty.openpty()
        self._child = subprocess.Popen(
            tied_to_us(["setsid", "--ctty", *command]), cwd=directory,
            stdin=keyboard, stdout=keyboard, stderr=keyboard,
            env=child_environment({"PATH": f"{prefix}/bin:{os.defpath}", "HOME": directory,
                                   "TERM": "xterm"}))
        os.close(keyboard)
        self._type('. ./setup; PS1="<""<ready>>"\n', "<<ready>>")

    def _type(self, keys, pattern):
        os.write(self._screen, keys.encode())
        shown = bytearray()

        def appeared():
            while select.select([self._screen], [], [], 0.01)[0]:
                shown.extend(os.read(self._screen, 4096))
            return re.search(pattern, shown.decode(errors="replace"))
        return wait_until(appeared, f"the shell to answer {keys!r}")

    def complete(self, line):
        """The line after a press of Tab."""
        return self._type(f"{line}\t\x14", "<<(sendium.*?)>>")[1].rstrip()

    def close(self):
        self._child.kill()
        self._child.wait()
        os.close(self._screen)


@pytest.fixture(params=SHELLS)
def terminal(request, prefix, sandbox):
    return sandbox.own(Terminal(request.param, prefix, sandbox.directory))


def test_the_installed_programs_deliver_a_message(prefix, gateway, sandbox, smsc):
    assert {path.name for path in (prefix / "bin").iterdir()} == PROGRAMS
    sendium = prefix / "bin/sendium"
    gateway.write()
    supervisor = sandbox.spawn("run", [sendium, "run"])
    supervisor.wait_for_log("all services are running")
    gateway.wait_ready()

    sent = sandbox.run(sendium, "send", "--to", "+306900000001", "--text", "hi", "--wait", "--json")

    assert json.loads(sent.stdout)["status"] == "delivered"
    assert smsc.wait_for(1)[0].text == "hi"
    pids = re.findall(r"is running as process (\d+)", supervisor.log())
    assert [Path(f"/proc/{pid}/exe").resolve().parent for pid in pids] == [prefix / "bin"] * 4
    assert supervisor.stop() == 0


def test_run_tells_a_service_manager_when_all_have_started_and_when_it_stops(gateway, sandbox):
    manager = sandbox.own(socket.socket(socket.AF_UNIX, socket.SOCK_DGRAM))
    manager.bind(str(sandbox.directory / "manager"))
    manager.settimeout(30)
    gateway.write()
    supervisor = sandbox.spawn("run", [BIN / "sendium", "run"],
                               {"NOTIFY_SOCKET": manager.getsockname()})

    assert manager.recv(100) == b"READY=1"
    assert supervisor.log().count("is running as process") == len(SERVICES)
    assert supervisor.stop() == 0

    manager.setblocking(False)
    notices = []
    with contextlib.suppress(BlockingIOError):
        while True:
            notices.append(manager.recv(100))
    assert notices == [b"STOPPING=1"]


def test_the_manual_has_every_command_with_its_options(prefix, sandbox):
    def manual(name):
        return sandbox.run("man", "--warnings", "--manpath", prefix / "share/man", name,
                           env={"MANWIDTH": 200, "LC_ALL": "C"})
    page = manual("sendium")
    assert (page.returncode, page.stderr) == (0, "")

    common, *sections = re.split(r"^   sendium ", page.stdout.partition("\nSIGNALS")[0], flags=re.M)
    expected = commands()
    assert {"hash-password", "store migrate", "simulator"} <= expected.keys()
    for (command, options), section in zip(expected.items(), sections, strict=True):
        assert section.startswith(command)
        assert options <= set(re.findall(r"--[\w-]+", common + section)), command
    assert manual("sendium-router").stdout == page.stdout


def test_the_shell_completes_every_command(terminal):
    for command in commands():
        assert terminal.complete(f"sendium {command[:-1]}") == f"sendium {command}"


def test_the_shell_completes_options_actions_and_paths(terminal, sandbox):
    (sandbox.directory / "monday.db").touch()
    (sandbox.directory / "moved").mkdir()
    for typed, added in [
        ("send --to 1 --wa", "it"),
        ("simulator --undel", "ivered"),
        ("store migrate --from-s", "chema"),
        ("provider res", "ume"),
        ("provider --json pa", "use"),
        ("provider pause res", ""),
        ("store restore mon", "day.db"),
        ("simulator --tls-cert mon", "day.db"),
        ("check -c mo", "ved/"),
        ("send --text mon", ""),
        ("check --wa", ""),
        ("frobnicate ini", ""),
        ("init --conf", "ig"),
    ]:
        assert terminal.complete(f"sendium {typed}") == f"sendium {typed}{added}"
    assert not (sandbox.directory / "conf").exists(), "completing a command ran it"
