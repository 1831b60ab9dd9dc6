"""deploy/install-packages.sh, for a user who is not root. tests/package.sh runs it as root."""

import shutil

import pytest

from harness import REPOSITORY

SCRIPT = REPOSITORY / "deploy/install-packages.sh"


def install(sandbox, **scripts):
    """Runs it on a machine that has these shell scripts for its tools, and can install nothing."""
    tools = sandbox.directory / "tools"
    tools.mkdir()
    for name in ("grep", "realpath"):
        (tools / name).symlink_to(shutil.which(name))
    for name, script in {"apt-get": "exit 1", **scripts}.items():
        tool = tools / name.replace("_", "-")
        tool.write_text(f"#!/bin/sh\n{script}\n")
        tool.chmod(0o755)
    return sandbox.run("env", f"PATH={tools}", "EUID=1000", SCRIPT, "build", "test")


@pytest.mark.parametrize("sudo", [{}, {"sudo": "exit 1"}], ids=["absent", "refuses"])
def test_without_sudo_it_says_what_root_must_run(sandbox, sudo):
    ended = install(sandbox, dpkg_query='[ "$4" = cmake ] || echo installed', **sudo)

    assert (ended.returncode, ended.stdout) == (1, "Installing cmake\n")
    assert ended.stderr.endswith(f"Have root run this, and try again:\n    {SCRIPT} build test\n")


def test_it_needs_no_sudo_when_nothing_is_missing(sandbox):
    ended = install(sandbox, dpkg_query="echo installed", sudo="echo asked; exit 1")

    assert (ended.returncode, ended.stdout, ended.stderr) == (0, "", "")
