"""SMPP peers beyond the well-behaved: floods, messages in parts, bare sockets and TLS."""

import contextlib
import socket
import ssl

from . import smpp
from .waiting import wait_until
from .web import HOST


def part(reference, total, number, text=b"x", **fields):
    """The fields of an smpp.Message that is one part of a long message."""
    header = b"\6\x08\4" + reference.to_bytes(2, "big") + bytes([total, number])
    return {"esm_class": smpp.ESM_UDHI, "short_message": header + text, **fields}


def payload(value, **fields):
    """The fields of an smpp.Message whose text is in message_payload."""
    return {"short_message": b"", "tlvs": {smpp.TLV_MESSAGE_PAYLOAD: value}, **fields}


def send_all(link, responses, command, messages):
    """Sends the fields of each smpp.Message without waiting, and returns the statuses."""
    pdus = {link.next_sequence(): smpp.Message(**fields).encode() for fields in messages}
    link.send_raw(b"".join(smpp.encode(command, *pdu) for pdu in pdus.items()))
    wait_until(lambda: link.closed or all(map(responses.__contains__, pdus)), "responses")
    return [responses[sequence].status for sequence in pdus]


def submit_all(client, messages):
    return send_all(client.link, client.responses, smpp.SUBMIT_SM, messages)


def deliver_all(smsc, messages):
    [link] = smsc.wait_bound()
    return send_all(link, link.responses, smpp.DELIVER_SM, messages)


def dial(sandbox, port, source=HOST):
    """A bare socket, which takes little while nobody reads it."""
    connection = sandbox.own(socket.socket())
    connection.setsockopt(socket.SOL_SOCKET, socket.SO_RCVBUF, 4096)
    connection.settimeout(30)
    connection.bind((source, 0))
    connection.connect((HOST, port))
    return connection


def bind_request(login, command=smpp.BIND_TRANSCEIVER):
    return smpp.encode(command, 1, smpp.bind_body(login["systemId"], login["password"]))


def status_after(connection, data):
    """Of the next PDU, or None if the connection closes first."""
    with contextlib.suppress(ConnectionError):
        connection.sendall(data)
        answer = connection.recv(4096)
        return smpp.HEADER.unpack_from(answer)[2] if len(answer) >= smpp.HEADER.size else None
    return None


def is_closed(connection):
    """Whether the other side has closed it. Reads nothing."""
    established = 1
    return connection.getsockopt(socket.IPPROTO_TCP, socket.TCP_INFO, 1)[0] != established


def make_certificate(sandbox):
    """Writes smpp.crt and smpp.key anew, and returns a context that trusts only them."""
    sandbox.run("openssl", "req", "-x509", "-newkey", "ed25519", "-nodes", "-subj", "/CN=smpp",
                "-keyout", "smpp.key", "-out", "smpp.crt").check_returncode()
    return ssl.create_default_context(cafile=sandbox.directory / "smpp.crt")


def enable_tls(gateway, port, **settings):
    """Gives the SMPP server a TLS port, and returns a context that trusts it."""
    trust, directory = make_certificate(gateway.sandbox), gateway.sandbox.directory
    gateway.set_instance("smpp", {
        "srv.tls.enabled": True, "srv.tls.port": port, "srv.tls.cert": directory / "smpp.crt",
        "srv.tls.key": directory / "smpp.key", **settings})
    return trust


def udh_part(reference, total, number, text, **fields):
    """Like part(), with a reference of 8 bits."""
    return {"esm_class": smpp.ESM_UDHI,
            "short_message": bytes([5, 0, 3, reference, total, number]) + text, **fields}


def accepted(client, **fields):
    """Submits a message, which must be accepted, and returns its id."""
    response = client.submit(**fields)
    assert response.status == smpp.ESME_ROK
    return response.message_id


def receipts(client, count):
    """Waits for that many, and returns the id and the state of each."""
    return [(message.receipt["id"], message.receipt["stat"])
            for message in client.wait_for_delivered(count)]
