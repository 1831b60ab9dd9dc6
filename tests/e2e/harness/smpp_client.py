"""An application that sends through the gateway's SMPP server."""

import socket

from . import smpp
from .waiting import TIMEOUT, wait_for_items, wait_until
from .web import HOST


class SmppClient:
    """Answers deliver_sm with `deliver_status` (None: not at all), enquire_link and unbind."""

    def __init__(self, port, deliver_status=smpp.ESME_ROK):
        self.deliver_status = deliver_status
        self.pdus = []  # everything received
        self.responses = {}  # by sequence number, generic_nack included
        self.delivered = []  # the Message of each deliver_sm
        self.link = smpp.Link(socket.create_connection((HOST, port)), self._handle)
        self.send, self.send_raw, self.close = self.link.send, self.link.send_raw, self.link.close
        self.link.start()

    def _handle(self, link, pdu):
        self.pdus.append(pdu)
        if pdu.command & smpp.RESPONSE:
            self.responses[pdu.sequence] = pdu
        elif pdu.command != smpp.DELIVER_SM:
            return pdu.response()
        elif (status := self.deliver_status) is None:
            self.delivered.append(pdu.message)
        else:
            # A test that sees the message cannot send anything ahead of the response.
            with link.writing:
                self.delivered.append(pdu.message)
                link.send_raw(pdu.response(b"\0", status))
        return None

    def response(self, sequence):
        wait_until(lambda: sequence in self.responses or self.link.closed, f"response {sequence}")
        assert sequence in self.responses, "the connection closed without a response"
        return self.responses[sequence]

    def call(self, command, body=b""):
        return self.response(self.send(command, body))

    def bind(self, system_id, password, command=smpp.BIND_TRANSCEIVER):
        return self.call(command, smpp.bind_body(system_id, password))

    def send_submit(self, text="hello", **fields):
        """Takes the fields of smpp.Message. Returns the sequence number without waiting."""
        message = smpp.Message(**{"short_message": text.encode("latin-1"), **fields})
        return self.send(smpp.SUBMIT_SM, message.encode())

    def submit(self, text="hello", **fields):
        """Returns the response, which has a `status` and a `message_id`."""
        return self.response(self.send_submit(text, **fields))

    def wait_for_delivered(self, count, timeout=TIMEOUT):
        return wait_for_items(self.delivered, count, "deliver_sm", timeout)

    def wait_closed(self):
        wait_until(lambda: self.link.closed, "the gateway to close the connection")
