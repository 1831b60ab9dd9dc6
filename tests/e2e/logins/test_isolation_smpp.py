"""Over SMPP, a login has to do only with its own messages."""

import pytest

from harness import SMPP_LOGIN, smpp, wait_until
from harness.dispatch import counted, send_tracked
from harness.smpp_peers import part
from harness.storage import wait_until_settled

CANCEL_SM = 0x08
ESME_RINVMSGID = 0x0C

# One account, so that only the login tells them apart. The last has a provider's name.
LOGINS = [{"type": "SMPP", "systemId": name, "password": "pw", "accountId": "shared"}
          for name in (SMPP_LOGIN["systemId"], "ESME", "upstream")]


@pytest.fixture
def clients(gateway, callbacks):
    gateway.credentials = [*LOGINS, {"type": "HTTP", "systemId": "ESME", "password": "pw"}]
    gateway.set_instance("upstream", {"forward.mo.url": callbacks.url("/inbound")})
    gateway.start()
    return [gateway.bind(login=login) for login in LOGINS]


def finds(client, message_id):
    """The statuses of query_sm and of cancel_sm."""
    body = smpp.c_string(message_id) + b"\5\0Sendium\0"
    return {client.call(smpp.QUERY_SM, body).status,
            client.call(CANCEL_SM, b"\0" + body + b"\0\0\0").status}


def test_a_part_never_joins_repeats_or_releases_another_logins_group(gateway, smsc, clients):
    owner, stranger, third = clients
    first = owner.submit(**part(1, 2, 1, b"mine")).message_id
    assert third.submit(**part(1, 2, 1, b"mine")).message_id != first
    stranger.submit(**part(1, 2, 2, b"forged"))
    smsc.deliver(smpp.Message(**part(1, 2, 2, b"inbound")))
    owner.submit(**part(1, 2, 2, b"too"))
    stranger.submit("last")
    wait_until(lambda: counted(gateway, "outcomes_total") == 2, "two whole messages")
    assert [message.text for message in smsc.messages] == ["mine", "too", "last"]


def test_no_id_of_a_message_finds_it_for_another_login_at_any_stage(gateway, smsc, clients):
    owner, *strangers = clients
    smsc.receipts = None

    def send(**fields):
        return owner.submit(registered_delivery=1, **fields).message_id
    ids = [send(**part(1, 2, 1)), send(**part(1, 2, 2)), send(), send(**part(2, 2, 1)),
           send(schedule="000001000000000R")]
    smsc.send_receipt(smsc.wait_for(3)[2])
    for message_id in ids:
        assert [finds(stranger, message_id) for stranger in strangers] == [{ESME_RINVMSGID}] * 2
        assert ESME_RINVMSGID not in finds(owner, message_id)


def test_no_bind_gets_an_inbound_message_or_anothers_receipt(gateway, smsc, callbacks, clients):
    send_tracked(gateway, callbacks, username="ESME", password="pw")
    smsc.deliver(smpp.Message(source="306900000001", destination="Sendium"))
    ids = [client.submit(registered_delivery=1).message_id for client in clients]
    callbacks.wait_for(2)
    wait_until_settled(gateway)
    assert [[each.receipt["id"] for each in client.delivered] for client in clients] == [
        [message_id] for message_id in ids]
