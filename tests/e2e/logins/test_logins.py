"""Hashed passwords and each login's limits, in both protocols."""

import signal
import subprocess

import pytest

from harness import BIN, HTTP_LOGIN, SMPP_LOGIN, smpp, wait_until
from harness.usage import cpu_seconds

# bcrypt at cost 14, which takes about a second. No password is known to match it.
SLOW_HASH = "$2b$14$" + "." * 53


def hash_password(line):
    return subprocess.run([BIN / "sendium", "hash-password"], input=line, capture_output=True,
                          text=True, timeout=60)


def hashed(login):
    made = hash_password(login["password"] + "\n").stdout.strip()
    return {"type": login["type"], "systemId": login["systemId"], "passwordHash": made}


def bind_status(gateway, password):
    return gateway.connect().bind("esme", password).status


def test_hash_password_salts_each_hash_and_refuses_an_empty_password():
    assert hash_password("same").stdout != hash_password("same").stdout
    empty = hash_password("\n")
    assert (empty.returncode, empty.stdout) == (2, "")


@pytest.mark.threads
def test_a_hashed_password_admits_only_itself_before_and_after_it_is_known(gateway):
    gateway.credentials = [hashed(HTTP_LOGIN), hashed(SMPP_LOGIN)]
    gateway.start("ingress", "stage-store")
    for _ in range(2):
        for wrong in ("guess", "", "web-secret\0more", gateway.credentials[0]["passwordHash"]):
            assert gateway.sendsms(password=wrong).status == 401
        assert bind_status(gateway, "guess") == smpp.ESME_RINVPASWD
        assert gateway.sendsms().status == 202
        assert gateway.bind().submit().status == smpp.ESME_ROK


@pytest.mark.threads
def test_a_changed_hash_ends_the_old_password(gateway):
    made = gateway.sandbox.run("openssl", "passwd", "-6", "new-pw").stdout.strip()
    gateway.credentials[1] = hashed(SMPP_LOGIN)
    client = gateway.start("ingress", "stage-store").bind()
    gateway.credentials[1]["passwordHash"] = made
    gateway.reload()
    wait_until(lambda: bind_status(gateway, "new-pw") == smpp.ESME_ROK, "the new password")
    assert bind_status(gateway, SMPP_LOGIN["password"]) == smpp.ESME_RINVPASWD
    client.wait_closed()


@pytest.mark.threads
def test_wrong_guesses_delay_no_login_that_is_known(gateway):
    gateway.credentials = [hashed(HTTP_LOGIN),
                           {"type": "SMPP", "systemId": "esme", "passwordHash": SLOW_HASH}]
    gateway.start("ingress", "stage-store").send()
    gateway.reload()
    gateway["ingress"].wait_for_log("configuration reloaded")

    guessers = [gateway.connect() for _ in range(8)]
    for number, guesser in enumerate(guessers):
        guesser.send(smpp.BIND_TRANSMITTER, smpp.bind_body("esme", f"guess{number}"))

    def statuses():
        return [pdu.status for guesser in guessers for pdu in guesser.pdus]
    wait_until(lambda: smpp.ESME_RSYSERR in statuses(), "a guess to be turned away")
    gateway.send()
    assert len(statuses()) < len(guessers)


@pytest.mark.threads
def test_a_stop_does_not_wait_for_a_hash_that_takes_hours(gateway):
    gateway.credentials[1] = {"type": "SMPP", "systemId": "esme",
                              "passwordHash": SLOW_HASH.replace("$14$", "$28$")}
    client = gateway.start("ingress", "stage-store").connect()
    ingress = gateway["ingress"]
    idle = cpu_seconds(ingress)
    client.send(smpp.BIND_TRANSMITTER, smpp.bind_body("esme", "guess"))
    wait_until(lambda: cpu_seconds(ingress) > idle + 0.1, "the hashing to begin")

    ingress.signal(signal.SIGTERM)

    assert ingress.wait(timeout=20) == 0


def test_a_hash_that_is_weak_or_cut_short_is_an_error(gateway):
    for bad in ("$1$salt$qJH7.N4xYta3aEG/dfqo/0", SLOW_HASH[:-1], "esme-pw"):
        gateway.credentials[1] = {"type": "SMPP", "systemId": "esme", "passwordHash": bad}
        gateway.write()
        result = gateway.command("check")
        assert result.returncode == 2
        assert "credentials.yml:3: passwordHash" in result.stderr and bad not in result.stderr


def test_the_binds_of_a_login_share_its_rate(gateway):
    gateway.credentials[1]["maxRate"] = 0.01
    gateway.start("ingress", "stage-store")
    assert [gateway.bind().submit().status for _ in range(2)] == [0, smpp.ESME_RTHROTTLED]


def test_a_bind_follows_its_logins_max_queued_through_a_reload(gateway):
    gateway.credentials[1]["maxQueued"] = 2
    client = gateway.start("ingress", "stage-store").bind()
    assert [client.submit().status for _ in range(3)] == [0, 0, smpp.ESME_RMSGQFUL]
    assert gateway.sendsms().status == 202
    gateway.credentials[1]["maxQueued"] = 3
    gateway.reload()
    wait_until(lambda: client.submit().status == smpp.ESME_ROK, "the higher limit")


def test_a_priority_flag_above_the_logins_highest_is_lowered(gateway, smsc):
    gateway.credentials[1]["maxPriority"] = 1
    gateway.routes = ["upstream:priority:==:1"]
    gateway.start().bind().submit("urgent", priority=3)
    sent = smsc.wait_for(1)[0]
    assert (sent.text, sent.priority) == ("urgent", 1)
