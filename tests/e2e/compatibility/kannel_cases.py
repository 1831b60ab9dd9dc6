"""The requests that Kannel and the gateway both get, and where their results may differ."""

from dataclasses import dataclass, field
from urllib.parse import quote

from harness import smpp

ANY = object()
ACCEPTED = "202 0: Accepted for delivery"
EVERY_ESCAPE = "&".join(f"{letter}=%{letter}" for letter in "dpPqQFinotTksSrAab")


@dataclass
class Case:
    """`query` overrides a valid request; a bare name removes that parameter. In it, NUMBER is a
    number of the case's own. `ours` gives our value for exactly the aspects that differ."""

    query: str = ""
    method: str = "GET"
    path: str = "/cgi-bin/sendsms"
    headers: dict = None  # for Kannel's POST: they override the valid X-Kannel ones
    body: bytes = None
    callback: str = None  # the query of a dlr-url
    statuses: tuple = ()  # the provider's answers to the first submits; the later ones pass
    receipts: tuple = ()  # for each part that asks: a `stat`, or the fields of a deliver_sm
    early: bool = False  # receipts come before the response
    difference: str = None  # its name in docs/http-api.md
    ours: dict = field(default_factory=dict)

    def but(self, difference, **ours):
        self.difference, self.ours = difference, ours
        return self

    def refused(self, difference, words=ANY):
        return self.but(difference, answer=words if words is ANY else f"400 {words}")


def each(*queries):
    return [Case(query) for query in queries]


def text(characters, more=""):
    return Case(f"text={quote(characters)}{more}")


def ucs2(*parts):
    return [part.encode("utf-16-be") for part in parts]


def post(content_type, body, **headers):
    named = {f"X-Kannel-{name.replace('_', '-')}": value for name, value in headers.items()}
    return Case(method="POST", body=body, headers=named | {"Content-Type": content_type})


def reported(mask, *receipts, callback="d=%d&A=%A&F=%F", more="", **options):
    return Case(f"dlr-mask={mask}{more}", callback=callback, receipts=receipts, **options)


def state(number, **fields):
    return {"tlvs": {smpp.TLV_MESSAGE_STATE: bytes([number])}, **fields}


LONG = "&text=" + "a" * 200
PORTS = "udh=%06%05%04%0B%84%23%F0"

ANSWERS = [
    *each("", "password=wrong", "password", "username=nobody", "username", "username&password",
          "username&password&user=web&pass=web-secret", "to", "to=", "to=abc", "to=NUMBER,1234",
          "from", "from=", "charset=nonesuch", "dlr-mask=1&dlr-url=junk",
          "dlr-mask=1&dlr-url=ftp://127.0.0.1/", "udh=%05%00%03", "to&TO=NUMBER",
          "text=first&text=second", "unknown=1", "Coding=9"),
    *(Case(f"{name}={value}") for name, beyond in [
        ("coding", 3), ("mclass", 4), ("mwi", 8), ("pid", 256), ("alt-dcs", 2), ("compress", 2),
        ("priority", 4), ("validity", -3), ("deferred", -3), ("dlr-mask", 67), ("rpi", 3),
    ] for value in (beyond, -2, -1, "", "abc")),
    *each("mclass=1x", "pid=65x", "text=a+b%2Bc%2541", "text=50%zz"),
    Case("text=50%+off").but("Broken escapes", payload=[b"50% off"]),
    Case("text=50%").but("Broken escapes", payload=[b"50%"]),
    Case("text=50%2").but("Broken escapes", payload=[b"50%2"]),
    Case("text").refused("Empty text", "The text is empty"),
    Case("text=").refused("Empty text", "The text is empty"),
    Case(method="HEAD").but("Methods", answer="405 "),
    Case(path="/sendsms").but("Methods", answer=ANY),
    post("text/plain", b"caf\xe9 a+b%20"),
    post("text/plain; charset=UTF-8", "café".encode()),
    post("text/plain; charset=UTF-8", "Жук".encode(), Coding="2"),
    post("text/plain", b"flash", MClass="0", PID="65", Priority="2", BInfo="CMT"),
    post("text/plain", b"x", Password="wrong"),
    post("text/plain", b"x", Username=None, Password=None),
    post("application/octet-stream", b"\0\xff\1"),
    post(None, b"\0\xff\1"),
    post("application/octet-stream", b"\1\2", UDH="0605040B8423F0"),
    post("application/octet-stream", b"\1\2", UDH="%06%05%04%0B%84%23%F0"),
    post("image/png", b"x"),
    post("application/x-www-form-urlencoded", b"text=form").but("Methods", answer=ACCEPTED),
    post("text/xml", b"<message><submit><da><number>NUMBER</number></da><oa><number>Shop</number>"
         b"</oa><ud>xml</ud><from><username>web</username><password>web-secret</password></from>"
         b"</submit></message>").refused("Methods", "Invalid content-type"),
]

ADDRESSES = [
    *each("from=4930123", "from=004930123", "from=%2B4930123", "from=Shop", "from=49-30",
          "from=TwentyCharactersLong", "from=Caf%C3%A9", "to=00NUMBER", "to=%2BNUMBER",
          "to=30-NUMBER", "to=NUMBER1+NUMBER2", "to=NUMBER%20NUMBER", "to=NUMBER1+%2BNUMBER2"),
    Case("from=+4930123").but("Lost plus", source=["1/1 4930123"]),
    Case("to=+NUMBER").but("Lost plus", destination=ANY),
    Case("to=NUMBER+abc").refused("Bad addresses"),
    Case("to=NUMBER0123456789012").refused("Bad addresses"),
    Case("from=TwentyOneCharacters21").refused("Bad addresses"),
]

TEXTS = [
    text("@£$¥èéùìòÇØøÅåΔ_ΦΓΛΩΠΨΣΘΞÆæßÉ¤¡ÄÖÑÜ§¿äöñüà\r\n"), text("\f^{}\\[~]|€"),
    *each("coding=0&text=%40", "charset=ISO-8859-1&text=caf%E9", "charset=UTF-16BE&text=%00A",
          "coding=2&charset=windows-1251&text=%C6", "coding=2&text=%04%16%00A",
          "coding=2&text=O%60Y%7D", "coding=2&text=0D0_0%600M0_0D0g0Y",
          "coding=2&text=%D8%3D%DE%80",
          "coding=1&text=%00%FF%00", "coding=1&charset=ISO-8859-1&text=%E9",
          PORTS + "&text=%00%FF", PORTS + "&coding=0", PORTS + "&text="),
    text("Жук 🚀", "&coding=2&charset=UTF-8"),
    text("Жук").but("Text outside GSM", data_coding=[8], payload=ucs2("Жук")),
    text("🚀").but("Text outside GSM", data_coding=[8], payload=ucs2("🚀")),
    text("ç").but("Text outside GSM", data_coding=[8], payload=ucs2("ç")),
    text("Жук", "&coding=0").refused("Text outside GSM"),
    Case("text=a%E9bcd").refused("Text outside GSM", "Charset or body misformed, rejected"),
    Case("coding=2&charset=UCS-2&text=%04%16").but("UCS-2 input", payload=ucs2("Ж")),
    text("Жук", "&coding=2").but("UCS-2 input", payload=ucs2("Жук")),
    text("odd", "&coding=2").but("UCS-2 input", payload=ucs2("odd")),
    text("Ж\tук!", "&coding=2").but("UCS-2 input", payload=ucs2("Ж\tук!")),
    text("test", "&coding=2").refused("UCS-2 input"),
    Case("coding=2&text=%4E%E5%8B%BF").refused("UCS-2 input"),  # two ideographs, and valid UTF-8
    Case("coding=2&text=%00A%00").refused("UCS-2 input"),
    *(text("a" * size) for size in (160, 161, 306, 307)),
    text("€" * 80), text("a" * 152 + "€" + "b" * 20), text("some words " * 20),
    *(text("Ж" * size, "&coding=2&charset=UTF-8") for size in (70, 71, 134, 135)),
    *(text("b" * size, "&coding=1") for size in (140, 141, 268, 269)),
    text("b" * 133, "&" + PORTS), text("b" * 300, "&" + PORTS),
    text("Ж" * 66 + "🚀xyz", "&coding=2&charset=UTF-8").but(
        "Splitting", payload=ucs2("Ж" * 66, "🚀xyz")),
    Case("coding=0&udh=%05%00%03%07%02%01"),
    Case("udh=%05%00%03%07%02%01" + LONG).but(
        "Splitting", udh=[b"\5\0\3R\2\1", b"\5\0\3R\2\2"], payload=[b"a" * 134, b"a" * 66]),
    text("a" * 150, "&compress=1"),
    text("a" * 153 * 11).but("Splitting", parts=11),
]

FIELDS = [
    *(Case(f"mclass={number}{more}") for number in range(4) for more in (
        "", "&coding=1", "&coding=2&charset=UTF-8", "&alt-dcs=0", "&alt-dcs=1", "&compress=1")),
    *(Case(f"mwi={number}{more}") for number in range(8) for more in (
        "", "&text=", "&mclass=1")),
    *(Case(f"mwi={number}&coding=2&charset=UTF-8") for number in range(4)),
    Case("mwi=5&coding=2&charset=UTF-8").but("UCS-2 input", data_coding=[0xE1]),
    *each("alt-dcs=1", "alt-dcs=1&coding=1", "alt-dcs=1&coding=2&charset=UTF-8", "compress=1",
          "compress=0", "pid=0", "pid=255", "priority=0", "priority=1", "priority=3", "validity=0",
          "validity=10", "validity=1440", "binfo=CMT", "rpi=0", "rpi=1", "rpi=2",
          "account=other", "smsc=unknown"),
    Case("deferred=10").but("Deferred", parts=0),
    Case("deferred=0").but("Deferred", schedule=[None]),
    Case("binfo=TOOLONG").refused("Long binfo"),
    *(Case("meta-data=" + quote(data, safe="")) for data in (
        "?smpp?campaign=a%26b+c&brand=Shop&tariff=258", "?smpp?unknown=1", "?other?tariff=1",
        "?other?a=1?smpp?tariff=1", "?smpp?source_addr_ton=5", "?smpp?dest_addr_ton=1",
        "?smpp?source_addr_ton=3&source_addr_npi=9", "?smpp?dest_addr_npi=8&dest_addr_ton=4",
        "?smpp?source_addr_npi=9", "?smpp?dest_addr_npi=8",
        "?smpp?data_coding=3", "?smpp?data_coding=245", "?smpp?esm_class=0")),
    Case("meta-data=%3Fsmpp%3Ftariff%3D7" + LONG),
    Case("meta-data=%3Fsmpp%3Ftariff%3D70000").refused("Bad meta-data"),
]

REPORTS = [
    *(reported(mask, "DELIVRD") for mask in (0, 1, 3, 8, 9, 16, 31, 63)),
    *(reported(mask, "UNDELIV").but("Asking for receipts", registered_delivery=[1])
      for mask in (2, 66)),
    reported(4, "ENROUTE").but("Asking for receipts", registered_delivery=[0x11]),
    Case("dlr-mask=1").but("Asking for receipts", registered_delivery=[0]),
    Case(callback="d=%d"),
    Case("dlrmask=9&dlrurl=CALLBACK", callback="d=%d", receipts=("DELIVRD",)),
    *(reported(mask, statuses=(0x0B,)) for mask in (1, 3, 8, 16, 31, 33, 65)),
    *(reported(7, stat, "DELIVRD") for stat in ("ACCEPTD", "ENROUTE", "BUFFRED")),
    reported(3, "ENROUTE", "DELIVRD"),
    *(reported(3, stat) for stat in ("UNDELIV", "EXPIRED", "UNKNOWN", "REJECTD", "DELETED")),
    reported(1, "UNDELIV"),
    reported(3, "delivrd", callback="d=%d").but("Receipt states", callbacks=["d=1"]),
    *(reported(7, state(number)) for number in (1, 2, 4, 5, 6, 7, 8)),
    *(reported(mask, state(3), callback="d=%d").but("Receipt states", callbacks=["d=2"])
      for mask in (3, 33)),
    reported(3, {"in_payload": True}),
    reported(3, "DELIVRD", "UNDELIV"),
    reported(3, {"id": "unknown"}, "UNDELIV"),
    reported(3, "DELIVRD", early=True, callback="d=%d").but("Early receipts", callbacks=["d=1"]),
    reported(9, "DELIVRD", more="&udh=%05%00%03%07%02%02"),
    reported(8, more=LONG, callback="d=%d&A=%A"),
    reported(8, more=LONG, callback="F=%F").but("Long messages' receipts", callbacks=ANY),
    reported(16, more=LONG, statuses=(0, 0x0B), callback="d=%d"),
    reported(16, more=LONG, statuses=(0, 0x0B), callback="A=%A").but(
        "Long messages' receipts", callbacks=ANY),
    reported(3, "DELIVRD", more=LONG, callback="d=%d&F=%F").but(
        "Long messages' receipts", registered_delivery=[1, 1]),
    reported(3, "DELIVRD", more=LONG, statuses=(0, 0x0B), callback="d=%d").but(
        "Long messages' receipts", registered_delivery=[1, 1], callbacks=["d=16"]),
    *(reported(9, "DELIVRD", callback=EVERY_ESCAPE, more=more) for more in (
        "", "&to=%2BNUMBER&from=%2B4930", "&to=00NUMBER&from=004930", "&account=other")),
    reported(16, statuses=(0x0B,), callback="F=%F&o=%o&i=%i&b=%b"),
    reported(1, "DELIVRD", callback="s=%s&r=%r&s=%s&k=%k&r=%r"),
    reported(1, {"tail": "a&b=c%d (it's ~*!) /?#+"}, callback="A=%A&r=%r"),
    reported(1, {"sub": "a&b"}, callback="S=%S").but("Escapes", callbacks=["S=sub:a%26b"]),
    reported(8, callback="a=%%&b=%20%2F&c=%z"),
    reported(8, callback="a=%C3%A9").but("Escapes", callbacks=["a=%C3%A9"]),
    reported(9, "DELIVRD", callback="I=%I").but("Escapes", callbacks=["I=id-0", "I=id-0"]),
    reported(8, callback="fail=once").but("Failed callbacks", callbacks=["fail=once"] * 2),
]

RETRIES = [
    *(reported(24, statuses=(status,)) for status in (0x58, 0x14, 0x08, 0x64)),
    *(reported(24, statuses=(status,), callback="d=%d&A=%A")
      for status in (0x01, 0x0A, 0x45, 0x61, 0xFF, 0x400)),
    reported(8, more=LONG, statuses=(0, 0x58), callback="d=%d"),
]

CASES = ANSWERS + ADDRESSES + TEXTS + FIELDS + REPORTS + RETRIES
