"""A command does not report more than it did or knows."""

from harness import BIN

SEND = ("send", "--to", "306900000001", "--text", "hello")


def test_an_export_says_when_its_range_begins_before_the_retention(gateway):
    gateway.start("stage-store")
    for option, time, warns in [("--since", "30d", True), ("--until", "8d", True),
                                ("--since", "7d", False), ("--until", "1h", False)]:
        result = gateway.command("export", option, time)
        assert ("sendium.dlr.retention" in result.stderr) == warns, (option, time)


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
