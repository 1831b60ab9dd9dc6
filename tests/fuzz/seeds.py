"""Writes a few good inputs for each fuzz target into a folder, so that a short run starts deep."""

import json
import re
import struct
import sys
from pathlib import Path

sys.path.insert(0, str(Path(__file__).resolve().parents[1] / "e2e"))

from harness import REPOSITORY, smpp  # noqa: E402

TEXT = "Your code is 1234. " * 10
RECEIPT = (b"id:0A1B sub:001 dlvrd:001 submit date:2401011200 done date:240101120105 "
           b"stat:DELIVRD err:000 text:Your code")
SAR = bytes.fromhex("020c00020007 020e000102 020f000101")
SUBMIT = smpp.encode(smpp.SUBMIT_SM, 7, smpp.Message(
    schedule="000000010000000R", validity="301231235959904+", tlvs={0x1401: b"ab"}).encode())
BIND = smpp.encode(smpp.BIND_TRANSCEIVER, 6, smpp.bind_body("esme", "secret"))
RESPONSE = smpp.encode(smpp.SUBMIT_SM | 0x80000000, 1, smpp.c_string("0A1B"))
ID = b"\1" * 16
METHODS = re.findall(r"^ *rpc (\w+)", (REPOSITORY / "proto/sendium.proto").read_text(), re.M)


def examples(page, language):
    """The manual's own."""
    blocks = re.findall(r"^```(\w*)\n(.*?)^```", (REPOSITORY / "docs" / page).read_text(),
                        re.M | re.S)
    return [text for tag, text in blocks if tag == language]


def protobuf(fields):
    """Of numbers and lengths under 128."""
    return b"".join(bytes([tag << 3, value]) if isinstance(value, int)
                    else bytes([tag << 3 | 2, len(value)]) + value for tag, value in fields.items())


def call(method, fields, in_session=False):
    request = protobuf(fields)
    return bytes([METHODS.index(method) | 0x80 * in_session, 0, len(request)]) + request


def frame(method, fields):
    head = protobuf({1: 2, 2: method.encode(), 3: 100, 4: b"token"})
    return bytes([METHODS.index(method), 0, len(head)]) + head + protobuf(fields)


CORRELATION = b"\1" * 8
ROUTED = [call("Attach", {2: b"router"}),
          call("RecordDestinations", {2: protobuf({2: 10})}, in_session=True),
          call("RecordDestinations", {1: protobuf({1: ID, 3: protobuf({1: b"a", 4: 1})})}),
          call("Attach", {1: 1, 2: b"dispatcher", 3: b"a", 4: 1}),
          call("ClaimWork", {2: 10}, in_session=True)]
OUTCOME = {1: ID, 3: b"a", 5: protobuf({1: b"0A1B"}) + b"\x11" + CORRELATION, 10: 1}
DELIVERED = [call("Complete", {1: protobuf(OUTCOME)}),
             call("ReportDeliveries", {1: b"\x09" + CORRELATION + protobuf({3: b"a", 4: 2, 5: 1})}),
             call("Attach", {1: 2, 2: b"outbox"}), call("ClaimOutbox", {2: 10}, in_session=True)]

KANNEL_LINK = ("group = smsc\nsmsc = smpp\nhost = a\nport = 1\nsmsc-username = u\n"
               'smsc-password = "p\\""\n')
KANNEL_USER = "group = sendsms-user\nusername = web\npassword = p\n"
KANNEL = [
    f"{KANNEL_LINK}smsc-id = A\nallowed-smsc-id = A;b\ndenied-prefix = 44;+1\nthroughput = 2.5\n\n"
    f"{KANNEL_LINK}preferred-prefix = 447\ninstances = 2\nthroughput = 9\ninclude = a\n"
    f"{KANNEL_USER}default-smsc = A\n\0unified-prefix = +49,09\nreceive-port = 2",
    f"{KANNEL_LINK}transceiver-mode = yes\nuse-ssl = on\nalt-charset = LATIN1\nmsg-id-type = 1\n"
    "source-addr-ton = 5\nsource-addr-npi = 0\ninterface-version = 34\nwait-ack = 9\n"
    "service-type = CMT\nsystem-type = a\naddress-range = ^4\nour-host = b\ndead-start = 1\n",
    f"{KANNEL_USER}user-deny-ip = *.*.*.*\nuser-allow-ip = 10.*.0.1\nfaked-sender = Shop\n"
    "allowed-prefix = 4\nblack-list-regex = ^(1|2)\nforced-smsc = A\nmax-messages = 3\n",
    "group = core\nunified-prefix = +358,00358,0;-,+\nwhite-list = a\nsms-resend-freq = 5\n"
    "ssl-server-cert-file = a\nssl-server-key-file = b\nssl-trusted-ca-file = c\n\n"
    "group = smsbox\nsendsms-port = 1\nsendsms-interface = ::1\nsendsms-port-ssl = true\n\n"
    "group = smpp-tlv\nname = a\ntag = 0x1400\ntype = integer\nlength = 2\n"]

SEEDS = {
    "calls": [b"".join(ROUTED + DELIVERED),
              b"".join(ROUTED + [call("Release", {2: protobuf({1: ID, 3: 9})}, in_session=True),
                                 call("Cancel", {1: protobuf({1: ID})}),
                                 call("RerouteQueue", {2: b"a", 6: 9, 8: b"b"})])],
    "credentials": examples("logins.md", "yaml") + [
        "credentials:\n- &a {type: HTTP, apiKey: k, accounts: [a], allowedIps: ['::1/64'],\n"
        f"      callbackSecret: whsec_{'A' * 32}}}\n- {{type: SMPP, systemId: b, password: c}}\n"],
    "envelope": [b"\xa8\x00\x01\x02\x50" + ID + b"\x0b\x4244\x0f\x45hello\x12\x02\x18\x1e\x02"
                 b"\x18\x63\x82\xa1\x01\x02\x5f\x41a\xff\x01\x1a"],
    "json": ["application/json; charset=utf-8\0" + json.dumps({
        "from": "Shop", "to": to, "text": TEXT + "\U0001F600", "priority": 3, "reference": "r",
        "send_at": "2024-10-05T00:00:00Z", "expires_at": "2024-10-06T01:00:00.5+01:00",
        "callback_url": "https://[::1]:8/a"}) for to in ("+44 7700 900123", 447700900123)],
    "kannel": KANNEL,
    "link": [b"\x10\x05" + BIND + SUBMIT + RESPONSE + smpp.encode(smpp.ENQUIRE_LINK, 8)
             + smpp.encode(smpp.UNBIND, 9)],
    "pdu": [pdu[4:] for pdu in (SUBMIT, BIND, RESPONSE)],
    "properties": [text for page in ("routing.md", "providers.md", "smpp.md", "storage.md",
                                     "webhooks.md") for text in examples(page, "properties")] + [
        "sendium.dlr.timeout : 3\\\n  h\nsendium.rpc.token.file=a\\u0062\n"
        "sendium.callbacks.deny=10.0.0.0/8,fe80::/10\n"],
    "proxy": [b"PROXY TCP4 192.0.2.1 192.0.2.2 1 2\r\n", b"PROXY TCP6 ::1 ::2 1 2\r\n",
              b"\r\n\r\n\0\r\nQUIT\n\x21\x11" + struct.pack(">H12x", 12)],
    "receipt": [RECEIPT, b"\0\x00\x1e\x00\x03ab\0\x04\x27\x00\x01\x02\x04\x23\x00\x03\3\0\1"],
    "routing": ["rewrite::default:\n+b:login:equals:web\nuk:to:startsWith:+44\n[uk]\n"
                "reject:text:matches:(a|b)*c\npool:from~~priority:equals~~>=:Shop~~2\n"],
    "rpc": [frame("Complete", {1: protobuf(OUTCOME)}), b"\0" + protobuf({1: protobuf({1: ID})})],
    "sendsms": [f"from=Shop&to=%2B447700900123+447700900124&text={TEXT}&dlr-mask=31&priority=1"
                "&dlr-url=http://a/?id=%25I&validity=9&deferred=1&mclass=0&smsc=a&account=b",
                "from=1&to=2&text=%00a&coding=2&charset=UTF-16BE&udh=%05%00%03%01%02%01&pid=1",
                "from=1&to=2&mwi=1&alt-dcs=1&meta-data=?smpp?number%3D1%26string%3Da"],
    "text": ["a€{é\U0001F600"],
    "udh": [b"\0\0\0\0\0\0\0" + TEXT.encode(),
            b"\0\0\0\0\x40\x08\0\x0b\0\3\1\2\1\5\4\x0b\x84\x23\xf0" + TEXT.encode("utf-16-be"),
            b"\0\1\1\0\0\0" + bytes([len(SAR)]) + SAR + b"a\x1be"],
    "url": ["http://a/%C3%A9?id=%I&s=%d&t=%t&w=%k%S%s%r&p=100%%\0one two&three"],
}

for target, seeds in SEEDS.items():
    folder = Path(sys.argv[1]) / target
    folder.mkdir(parents=True, exist_ok=True)
    for number, seed in enumerate(seeds):
        (folder / f"seed-{number}").write_bytes(seed.encode() if isinstance(seed, str) else seed)
