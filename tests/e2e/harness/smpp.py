"""SMPP 3.4 PDUs, and a connection that carries them."""

import contextlib
import re
import socket
import struct
import threading
from dataclasses import dataclass, field
from functools import cached_property

RESPONSE = GENERIC_NACK = 0x80000000
BIND_RECEIVER = 0x01
BIND_TRANSMITTER = 0x02
QUERY_SM = 0x03
SUBMIT_SM = 0x04
DELIVER_SM = 0x05
UNBIND = 0x06
BIND_TRANSCEIVER = 0x09
ENQUIRE_LINK = 0x15
DATA_SM = 0x103
BINDS = (BIND_RECEIVER, BIND_TRANSMITTER, BIND_TRANSCEIVER)

ESME_ROK = 0x00
ESME_RINVMSGLEN = 0x01
ESME_RINVCMDLEN = 0x02
ESME_RINVCMDID = 0x03
ESME_RINVBNDSTS = 0x04
ESME_RALYBND = 0x05
ESME_RSYSERR = 0x08
ESME_RINVSRCADR = 0x0A
ESME_RINVDSTADR = 0x0B
ESME_RBINDFAIL = 0x0D
ESME_RINVPASWD = 0x0E
ESME_RINVSYSID = 0x0F
ESME_RMSGQFUL = 0x14
ESME_RSUBMITFAIL = 0x45
ESME_RTHROTTLED = 0x58
ESME_RX_T_APPN = 0x64

TLV_RECEIPTED_MESSAGE_ID = 0x001E
TLV_SAR_MSG_REF_NUM = 0x020C
TLV_SAR_TOTAL_SEGMENTS = 0x020E
TLV_SAR_SEGMENT_SEQNUM = 0x020F
TLV_SC_INTERFACE_VERSION = 0x0210
TLV_MESSAGE_PAYLOAD = 0x0424
TLV_MESSAGE_STATE = 0x0427

ESM_RECEIPT = 0x04
ESM_UDHI = 0x40

HEADER = struct.Struct(">IIII")
TLV_HEADER = struct.Struct(">HH")
MESSAGE_FIELDS = re.compile(
    rb"([^\0]*)\0(.)(.)([^\0]*)\0(.)(.)([^\0]*)\0(.)(.)(.)([^\0]*)\0([^\0]*)\0(.)(.)(.)(.)(.)",
    re.DOTALL)


def c_string(text):
    return text.encode("latin-1") + b"\0"


def encode(command, sequence, body=b"", status=ESME_ROK):
    return HEADER.pack(HEADER.size + len(body), command, status, sequence) + body


def bind_body(system_id, password, system_type="", version=0x34):
    return (c_string(system_id) + c_string(password) + c_string(system_type)
            + bytes([version, 0, 0]) + c_string(""))


@dataclass
class Message:
    """The body of a submit_sm or deliver_sm, in the order of the wire."""

    service_type: str = ""
    source_ton: int = 5
    source_npi: int = 0
    source: str = "Sendium"
    destination_ton: int = 1
    destination_npi: int = 1
    destination: str = "306900000001"
    esm_class: int = 0
    protocol_id: int = 0
    priority: int = 0
    schedule: str = ""
    validity: str = ""
    registered_delivery: int = 0
    replace_if_present: int = 0
    data_coding: int = 0
    default_message_id: int = 0
    short_message: bytes = b"hello"
    tlvs: dict = field(default_factory=dict)

    def encode(self):
        return b"".join([
            c_string(self.service_type),
            bytes([self.source_ton, self.source_npi]), c_string(self.source),
            bytes([self.destination_ton, self.destination_npi]), c_string(self.destination),
            bytes([self.esm_class, self.protocol_id, self.priority]),
            c_string(self.schedule), c_string(self.validity),
            bytes([self.registered_delivery, self.replace_if_present, self.data_coding,
                   self.default_message_id, len(self.short_message)]),
            self.short_message,
            *(TLV_HEADER.pack(tag, len(value)) + value for tag, value in self.tlvs.items())])

    @classmethod
    def decode(cls, body):
        match = MESSAGE_FIELDS.match(body)
        assert match, f"malformed message body {body!r}"
        *fields, length = (
            value.decode("latin-1") if index in (0, 3, 6, 10, 11) else value[0]
            for index, value in enumerate(match.groups()))
        at = match.end() + length
        message = cls(*fields, body[match.end():at])
        while at < len(body):
            tag, length = TLV_HEADER.unpack_from(body, at)
            at += TLV_HEADER.size + length
            message.tlvs[tag] = body[at - length:at]
        assert at == len(body), f"a length runs past the end of {body!r}"
        return message

    @property
    def user_data(self):
        return self.short_message or self.tlvs.get(TLV_MESSAGE_PAYLOAD, b"")

    @property
    def udh(self):
        """With its length byte; empty if there is none."""
        return self.user_data[:self.user_data[0] + 1] if self.esm_class & ESM_UDHI else b""

    @property
    def payload(self):
        return self.user_data[len(self.udh):]

    @property
    def text(self):
        """UCS-2 decoded; any other coding byte for byte, which suits GSM letters and digits."""
        return self.payload.decode("utf-16-be" if self.data_coding == 8 else "latin-1")

    @property
    def receipt(self):
        """The fields of a receipt's text: `id`, `stat`, `err`, `done date` and so on."""
        return dict(re.findall(r"(\w+(?: date)?):(\S*)", self.text))


@dataclass
class Pdu:
    command: int
    status: int
    sequence: int
    body: bytes

    @cached_property
    def message(self):
        return Message.decode(self.body)

    @property
    def message_id(self):
        return self.body.partition(b"\0")[0].decode("latin-1")

    @property
    def login(self):
        """The system id and password of a bind."""
        return tuple(part.decode("latin-1") for part in self.body.split(b"\0")[:2])

    def response(self, body=b"", status=ESME_ROK):
        return encode(self.command | RESPONSE, self.sequence, body, status)


class Link:
    """One connection. A thread gives each PDU to `handle`, and writes the bytes that it returns."""

    def __init__(self, connection, handle):
        connection.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
        self.closed = False
        self.bound_as = None  # the bind command
        self.writing = threading.RLock()  # its holder's bytes go before any other thread's
        self._socket = connection
        self._handle = handle
        self._sequences = iter(range(1, 1 << 31))
        self._thread = threading.Thread(target=self._read, daemon=True)

    def start(self):
        self._thread.start()

    def next_sequence(self):
        return next(self._sequences)

    def send_raw(self, data):
        """Writes any bytes. A peer that has gone shows in `closed`, not here."""
        with self.writing, contextlib.suppress(OSError):
            self._socket.sendall(data)

    def send(self, command, body=b""):
        """Sends a request and returns its sequence number."""
        sequence = self.next_sequence()
        self.send_raw(encode(command, sequence, body))
        return sequence

    def close(self):
        """Drops the connection without unbinding."""
        with contextlib.suppress(OSError):
            self._socket.shutdown(socket.SHUT_RDWR)
        if threading.current_thread() is not self._thread:
            self._thread.join()

    def _read(self):
        unread = b""
        with self._socket, contextlib.suppress(ConnectionError):
            while data := self._socket.recv(1 << 18):
                unread = self._answer(unread + data)
        self.closed = True

    def _answer(self, data):
        """Handles the whole PDUs in `data` with one write, and returns the rest."""
        at, answers = 0, []
        while len(data) - at >= HEADER.size:
            length, *header = HEADER.unpack_from(data, at)
            assert length >= HEADER.size, f"a PDU claims to be {length} bytes long"
            if len(data) - at < length:
                break
            answers.append(self._handle(self, Pdu(*header, data[at + HEADER.size:at + length])))
            at += length
        if any(answers):
            self.send_raw(b"".join(filter(None, answers)))
        return data[at:]
