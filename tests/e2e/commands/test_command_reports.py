"""A command does not report more than it did or knows."""

import pytest

from harness import BIN, wait_until
from harness.storage import records, wait_until_sent

SEND = ("send", "--to", "306900000001", "--text", "hello")


def test_an_export_says_when_its_range_begins_before_the_retention(gateway):
    gateway.start("stage-store")
    for option, time, warns in [("--since", "30d", True), ("--until", "8d", True),
                                ("--since", "7d", False), ("--until", "1h", False)]:
        result = gateway.command("export", option, time)
        assert ("sendium.dlr.retention" in result.stderr) == warns, (option, time)


@pytest.mark.parametrize("setting, value", [("retention", "1s"), ("capacity", 3)])
def test_an_export_fails_if_statuses_in_its_range_were_dropped(gateway, smsc, setting, value):
    gateway.use_profile("file/file/file").settings[f"sendium.dlr.{setting}"] = value
    gateway.start()
    for _ in range(5):
        gateway.send()
        wait_until_sent(gateway)
    wait_until(lambda: records(gateway, "finished") <= 3, "statuses to be dropped")
    gateway.restart("stage-store")

    result = gateway.command("export", "--since", "1h")

    assert result.returncode == 1 and "some are missing" in result.stderr
    assert gateway.command("export").returncode == 0


def test_resume_fails_if_the_file_pauses_the_provider_too(gateway):
    gateway.set_instance("upstream", {"pause": True})
    result = gateway.start("stage-store").command("provider", "resume", "upstream")
    assert (result.returncode, result.stdout) == (1, "") and "pauses it too" in result.stderr


def test_send_refuses_a_timeout_that_it_would_ignore(gateway):
    result = gateway.command(*SEND, "--timeout", "5")
    assert result.returncode == 2 and "--timeout needs --wait" in result.stderr


def test_send_does_not_vouch_for_a_gateway_that_has_gone(gateway, sandbox):
    gateway.start("stage-store")
    send = sandbox.spawn("send", [BIN / "sendium", *SEND, "--wait", "--timeout", "3",
                                  "-c", gateway.conf])
    send.wait_for_log("accepted")
    gateway.kill()
    assert send.wait() == 1 and "fate is unknown" in send.log()


def test_check_names_a_certificate_that_a_start_would_miss(gateway):
    gateway.settings |= {"sendium.http.tls.cert": "cert.pem", "sendium.http.tls.key": "key.pem"}
    gateway.write()
    assert "note: cert.pem: No such file" in gateway.command("check").stderr
