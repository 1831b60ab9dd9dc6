"""A file that is being saved takes nothing away, and one that has been saved takes effect."""

import signal
import time

import pytest

from harness import SERVICES, smpp, wait_until

PAUSE = 0.7  # in the middle of a save


@pytest.fixture
def gateway(gateway, smsc, sandbox):
    """Each file ends in something whose loss shows: a provider, a login, a filter, a password."""
    secret = gateway.conf / "password"
    gateway.write_file(secret.name, ["smsc-pw"])
    gateway.set_instance("barred", {"enable": True, "type": "reject"})
    gateway.settings = dict(sorted(gateway.settings.items(), key=lambda item: "upstr" in item[0]))
    gateway.set_instance("upstream", {"password": None, "password.file": secret})
    gateway.routes = ["checks::default:", "upstream::default:", "[checks]",
                      "barred:to:startsWith:449"]
    gateway.start()
    smsc.wait_bound()
    return gateway


def first_half(content):
    """Whole lines where there are several, so that it is valid."""
    return content[:content.rfind(b"\n", 0, len(content) * 3 // 4) + 1] or content[:4]


def rename_into(path, content):
    draft = path.with_name("draft")
    draft.write_bytes(content)
    draft.replace(path)


def emptied_for_long(path, content, meanwhile):
    path.write_bytes(b"")
    meanwhile(2.5)
    path.write_bytes(content)


def missing(path, content, meanwhile):
    path.unlink()
    meanwhile(PAUSE)
    path.write_bytes(content)


def half_written_and_closed(path, content, meanwhile):
    path.write_bytes(first_half(content))
    meanwhile(PAUSE)
    path.write_bytes(content)


def half_renamed(path, content, meanwhile):
    rename_into(path, first_half(content))
    meanwhile(PAUSE)
    rename_into(path, content)


def half_written_by_a_slow_writer(path, content, meanwhile):
    path.rename(path.with_name("backup"))
    with path.open("wb", buffering=0) as file:
        written = file.write(first_half(content))
        meanwhile(2.5)
        file.write(content[written:])


def reloads(gateway):
    return [gateway.metric(service, "sendium_config_reloads_total", outcome="success")
            for service in SERVICES]


@pytest.mark.parametrize("name, save", [
    ("smsg.properties", emptied_for_long), ("smsg.properties", missing),
    ("smsg.properties", half_written_and_closed), ("smsg.properties", half_renamed),
    ("smsg.properties", half_written_by_a_slow_writer),
    ("credentials.yml", half_written_and_closed), ("routingTable.conf", half_written_and_closed),
    ("routingTable.conf", half_written_by_a_slow_writer),
    ("password", emptied_for_long), ("password", half_written_and_closed)])
def test_a_save_drops_no_bind_and_lets_nothing_through_even_with_sighup(gateway, smsc, name, save):
    client = gateway.bind()

    def meanwhile(seconds):
        end = time.monotonic() + seconds
        for service in SERVICES:
            gateway[service].signal(signal.SIGHUP)
        time.sleep(0.3)
        gateway.send(to="449000000001", text="barred")
        gateway.bind().close()
        time.sleep(max(end - time.monotonic(), 0))

    path = gateway.conf / name
    save(path, path.read_bytes(), meanwhile)
    wait_until(lambda: all(reloads(gateway)), "the reload")

    assert client.submit("afterwards").status == smpp.ESME_ROK
    assert smsc.wait_for_texts(["afterwards"]) == {"afterwards": 1}
    assert len(smsc.received(smpp.BIND_TRANSCEIVER)) == 1 and not smsc.received(smpp.UNBIND)


@pytest.mark.parametrize("save", [rename_into, lambda path, content: path.write_bytes(content)],
                         ids=["renamed", "in place"])
def test_a_provider_and_a_login_that_are_removed_go_within_seconds(gateway, smsc, save):
    for name, removed in [("routingTable.conf", b"upstream:"), ("smsg.properties", b".upstream."),
                          ("credentials.yml", b'"web"')]:
        lines = (gateway.conf / name).read_bytes().splitlines(keepends=True)
        save(gateway.conf / name, b"".join(line for line in lines if removed not in line))
    wait_until(lambda: smsc.received(smpp.UNBIND), "the unbind", timeout=10)
    wait_until(lambda: gateway.sendsms().status == 401, "the refusal", timeout=10)


def test_a_new_secret_is_followed_without_a_signal(gateway, smsc):
    (gateway.conf / "password").write_text("another\n")
    wait_until(lambda: b"another" in smsc.received(smpp.BIND_TRANSCEIVER)[-1].body, "a new bind")
