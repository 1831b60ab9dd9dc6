"""A configuration keeps its one store, wherever it is started from."""

import json
import re
import shutil

import pytest

from harness import BIN, wait_until

KEY = "sendium.storage.file.path"


@pytest.fixture
def elsewhere(sandbox):
    directory = sandbox.directory / "elsewhere"
    directory.mkdir()
    return directory


@pytest.fixture
def gateway(gateway):
    """It has the default data path, and a queued message."""
    gateway.use_profile("file/file/file").settings[KEY] = None
    gateway.start("ingress", "stage-store").send(text="queued")
    return gateway


def run_in(directory, gateway, program, *arguments):
    return gateway.sandbox.run("env", "-C", directory, BIN / program, *arguments,
                               "-c", gateway.conf, timeout=10)


def pending(result):
    assert result.returncode == 0, result.stderr
    return json.loads(result.stdout)["stages"][0]["depth"]


def forget_the_note(gateway):
    """As after a release that left none, or in a directory that cannot be written."""
    (gateway.conf / ".data-directory").unlink(missing_ok=True)


@pytest.mark.parametrize("command", [["init"], ["import-kannel", "kannel.conf"]])
def test_a_new_configuration_has_an_absolute_data_path(sandbox, command):
    (sandbox.directory / "kannel.conf").write_text("group = core\n")
    assert sandbox.run(BIN / "sendium", *command).returncode == 0
    written = (sandbox.directory / "conf/smsg.properties").read_text()
    assert re.findall(f"^{KEY}=(.*)", written, re.M) == [str(sandbox.directory / "data")]


def test_init_works_in_a_directory_too_deep_for_a_socket(sandbox):
    deep = sandbox.directory / ("deep" * 30)
    deep.mkdir()
    for command in ("init", "check"):
        assert sandbox.run("env", "-C", deep, BIN / "sendium", command).returncode == 0


@pytest.mark.parametrize("noted", [True, False])
def test_a_start_from_another_directory_is_refused_and_makes_nothing(
        gateway, smsc, elsewhere, noted):
    gateway.stop()
    if not noted:
        forget_the_note(gateway)
    for command in (["sendium", "run"], ["sendium-stage-store"]):
        result = run_in(elsewhere, gateway, *command)
        assert result.returncode == 2
        assert f"has a store in {gateway.data}, and using {elsewhere}/data" in result.stderr
    assert "would be refused" in run_in(elsewhere, gateway, "sendium", "check").stderr
    assert not list(elsewhere.iterdir())
    gateway.start()
    smsc.wait_for_texts(["queued"])


def test_commands_find_the_gateway_from_another_directory_or_say_why_not(gateway, elsewhere):
    assert pending(run_in(elsewhere, gateway, "sendium", "status", "--json")) == 1
    assert run_in(elsewhere, gateway, "sendium", "store", "backup", "copy").returncode == 0

    forget_the_note(gateway)
    result = run_in(elsewhere, gateway, "sendium", "provider", "pause", "upstream")
    assert result.returncode == 1 and f"if it runs in {gateway.data}" in result.stderr
    result = run_in(elsewhere, gateway, "sendium", "store", "abandon", "--yes")
    assert result.returncode == 2 and not (elsewhere / "data").exists()


@pytest.mark.parametrize("move", [shutil.move, shutil.copytree])
def test_a_new_path_is_refused_until_the_directory_is_there(gateway, smsc, elsewhere, move):
    gateway.stop()
    gateway.settings[KEY] = elsewhere / "moved"
    gateway.write()
    assert gateway.spawn("stage-store").wait() == 2

    (gateway.data / "rpc.sock").unlink(missing_ok=True)
    move(gateway.data, elsewhere / "moved")
    gateway.start()
    smsc.wait_for_texts(["queued"])


def test_a_store_can_be_left_behind_as_the_refusal_says(gateway, elsewhere):
    gateway.stop()
    gateway.settings[KEY] = elsewhere / "new"
    gateway.write()
    assert gateway.spawn("stage-store").wait() == 2
    assert f"remove {gateway.conf}/.data-directory" in gateway.log("stage-store")
    forget_the_note(gateway)
    gateway.start("stage-store")
    assert pending(gateway.command("status", "--json")) == 0


def test_a_copy_of_the_configuration_may_have_a_store_of_its_own(gateway, elsewhere):
    gateway.stop()
    gateway.conf = shutil.copytree(gateway.conf, elsewhere / "conf")
    gateway.settings[KEY] = elsewhere / "new"
    gateway.start("stage-store")
    assert pending(gateway.command("status", "--json")) == 0


def test_a_directory_that_takes_no_note_does_not_stop_a_start(gateway):
    gateway.stop()
    forget_the_note(gateway)
    (gateway.conf / ".data-directory.new").mkdir()  # which stops root too, as no mode would
    gateway.start("stage-store")
    wait_until(lambda: f"set {KEY}={gateway.data}" in gateway.log("stage-store"), "the advice")
    assert pending(gateway.command("status", "--json")) == 1
