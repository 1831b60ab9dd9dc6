"""`sendium import-kannel`: what it writes, lists and refuses. No gateway runs on these files."""

import ipaddress
import json
import os
import re
from pathlib import Path

import pytest

from harness import BIN

EXAMPLES = Path("/usr/share/doc/kannel/examples")
FILES = ["credentials.yml", "routingTable.conf", "smsg.properties"]

LINK = """group = smsc
smsc = smpp
smsc-id = {name}
host = 127.0.0.1
port = 2775
smsc-username = link
smsc-password = link-secret
system-type = ""
"""
USER = "group = sendsms-user\nusername = web\npassword = web-secret\nmax-messages = 255\n"
SMSBOX = "group = smsbox\nsendsms-interface = 127.0.0.1\nsendsms-port = 13013\n"


def link(name="A", lines=""):
    return LINK.format(name=name) + lines


class Import:
    def __init__(self, sandbox):
        self.sandbox, self.conf = sandbox, sandbox.directory / "conf"

    def command(self, *arguments):
        return self.sandbox.run(BIN / "sendium", *arguments, "-c", self.conf)

    def write(self, name, content):
        path = self.sandbox.directory / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(content if isinstance(content, bytes) else content.encode())

    def of_file(self, path):
        """Imports it, and sees that the result checks without so much as a warning."""
        result = self.command("import-kannel", path, "--json")
        assert result.returncode == 0, result.stderr
        assert "secret" not in result.stdout + result.stderr
        self.report = json.loads(result.stdout)
        checked = json.loads(self.command("check", "--json").stdout)
        assert (checked["errors"], checked["warnings"]) == ([], [])
        return self

    def of(self, *groups):
        self.write("kannel.conf", "\n".join(group.strip() + "\n" for group in groups))
        return self.of_file("kannel.conf")

    def refusal(self, path="kannel.conf"):
        result = self.command("import-kannel", path, "--json")
        assert result.returncode == 2 and not self.conf.exists()
        assert "secret" not in result.stdout + result.stderr
        error = json.loads(result.stdout)["errors"][0]
        assert error["cause"] in result.stderr
        return f"{error['file']}:{error['line']}: {error['cause']}"

    def effects(self):
        return {entry["setting"]: entry["effect"] for entry in self.report["not_carried"]}

    def properties(self, prefix=""):
        text = (self.conf / "smsg.properties").read_text()
        return dict(re.findall(rf"^{re.escape(prefix)}([^#=\n]+)=(.*)$", text, re.M))

    def provider_for(self, to, *options):
        found = re.search(r"^goes to ([\w-]+)", self.command(
            "route", "--login", "web", "--to", to, *options).stdout, re.M)
        return found and found[1]


@pytest.fixture
def imported(sandbox):
    return Import(sandbox)


@pytest.mark.parametrize("path", [Path("/etc/kannel/kannel.conf"), *sorted(
    {EXAMPLES / "kannel.conf", *EXAMPLES.glob("*.conf")})], ids=str)
def test_debians_examples_import_and_every_line_is_carried_or_listed(imported, path):
    report = imported.of_file(path).report
    listed = {entry["line"] for entry in report["not_carried"] if entry["why"]}
    carried = {line.strip() for number, line in enumerate(path.read_text().splitlines(), 1)
               if re.match(r"\s*\w", line) and number not in listed}
    assert listed and {entry["file"] for entry in report["not_carried"]} == {str(path)}
    assert {line.split()[0] for line in carried - {"group = core", "group = smsbox"}} <= {
        "sendsms-port", "username", "password", "user-deny-ip", "user-allow-ip"}


def test_debians_sample_keeps_its_port_and_its_users(imported):
    imported.of_file(EXAMPLES / "kannel.conf")
    assert imported.properties("sendium.http.") == {"host": "0.0.0.0", "port": "13013"}
    logins = (imported.conf / "credentials.yml").read_text().split("- type")[1:]
    assert [re.findall(r'systemId: "(\w+)|- (\S+)', login) for login in logins] == [
        [("tester", "")], [("kannel", ""), ("", "127.0.0.1/32")]]


def test_a_link_keeps_its_limits_timers_and_receipt_ids(imported):
    imported.of(link("eu.1", """transceiver-mode = true
instances = 2
throughput = 12.5
max-pending-submits = 30 # agreed with them
enquire-link-interval = 20
wait-ack = 90
msg-id-type = 0x01
use-ssl = true"""), "group = core\nssl-trusted-ca-file = ca.pem\nsms-resend-freq = 5")
    assert imported.properties("outSms.instance.eu_1.") == {
        "enable": "true", "type": "smppclient", "host": "127.0.0.1", "port": "2775",
        "username": "link", "password": "link-secret", "connections.transceivers": "2", "tps": "25",
        "windowSize": "30", "enquire.link.interval.millis": "20000", "request.tout": "45000",
        "reconnect.interval.millis": "10000", "msg.id.type": "1", "msg.hash.prefix": "eu.1",
        "ssl": "true"}
    assert imported.properties("outSms.default.") == {
        "ssl.ca": "ca.pem", "retry.first": "5000", "retry.longest": "5000"}
    assert imported.effects() == {"smsc-id": "changed", "use-ssl": "changed"}


def test_a_receive_port_of_its_own_is_a_provider_that_shares_the_ids(imported):
    imported.of(link("A", "receive-port = 2776"), link("B", "receive-port = 2775"))
    keys = ("port", "connections.transceivers", "connections.transmitters",
            "connections.receivers", "msg.hash.prefix")
    assert [[imported.properties(f"outSms.instance.{name}.").get(key) for key in keys]
            for name in ("A", "A-receiver", "B")] == [
        ["2775", "0", "1", None, "A"], ["2776", "0", None, "1", "A"], ["2775", "0", "1", "1", "B"]]


def test_links_share_by_their_instances_whatever_they_are_called(imported):
    imported.of(link("default", "instances = 3"), link("pool"), link("POOL"))
    assert imported.properties()["outSms.instance.pool-3.members"] == "default-2:3,pool,POOL-2"


@pytest.mark.parametrize("first, second, members, listed", [
    ("throughput = 5", "throughput = 50", "A:10,B:100", 2),
    ("throughput = 0.1", "throughput = 100\ninstances = 2", "A,B:100", 2),
    ("throughput = 5", "throughput = 5\ninstances = 2", "A,B:2", 0),
    ("throughput = 5", "", "A,B", 1)])
def test_a_slow_link_gets_no_even_share_unless_that_is_listed(imported, first, second, members,
                                                              listed):
    imported.of(link("A", first), link("B", second))
    assert imported.properties()["outSms.instance.pool.members"] == members
    assert [entry["setting"] for entry in imported.report["not_carried"]] == ["throughput"] * listed


@pytest.mark.parametrize("group, plus", [
    ("group = core\nunified-prefix = 0044,+44", True),
    ("group = core\nblack-list-sender-regex = 1", True),
    (link("A", "unified-prefix = 0049,09"), False)], ids=["unified", "list", "link"])
def test_what_kannel_also_does_to_inbound_messages_is_listed(imported, group, plus):
    [entry] = imported.of(group).report["not_carried"]
    assert "inbound" in entry["why"] and ("does not escape" in entry["why"]) == plus


def test_https_and_tlvs_are_carried(imported):
    tlv = "group = smpp-tlv\nname = {}\ntag = 0x1400\ntype = integer\nlength = 2\n{}"
    imported.of("group = core\nssl-server-cert-file = c.pem\nssl-server-key-file = k.pem",
                SMSBOX + "sendsms-port-ssl = true", tlv.format("tariff", ""),
                tlv.format("private", "smsc-id = A"))
    assert imported.properties("sendium.http.") == {
        "host": "127.0.0.1", "port": "13013", "tls.cert": "c.pem", "tls.key": "k.pem",
        "tlvs": "tariff:0x1400:integer:2"}


@pytest.mark.parametrize("where, line", [
    ("link", "allowed-prefix-regex = ^44"), ("link", "denied-smsc-id-regex = x"),
    ("link", "unified-prefix = 44,7"), ("link", "unified-prefix = 0049,0;+,00"),
    ("user", "black-list = http://127.0.0.1/secret"), ("user", "white-list-regex = a)(b"),
    ("smsbox", "white-list = http://127.0.0.1/"), ("core", "black-list-sender = http://127.0.0.1/"),
])
def test_a_restriction_that_cannot_be_carried_stops_what_it_restricts(imported, where, line):
    groups = {"core": "group = core\n", "smsbox": SMSBOX, "link": link(), "user": USER}
    groups[where] += line
    imported.of(*groups.values())
    assert imported.effects() == {line.split()[0]: "blocked"}
    assert imported.provider_for("447700900123") is None


@pytest.mark.parametrize("line", ["user-deny-ip = *.*.*.*", "user-deny-ip = *.*.*.1",
                                  "max-messages = 0", 'password = ""'])
def test_a_login_that_cannot_be_held_to_its_limits_is_left_out(imported, line):
    imported.of(SMSBOX, USER + line)
    assert (imported.report["logins"], imported.effects()["username"]) == (0, "blocked")
    assert "systemId" not in (imported.conf / "credentials.yml").read_text()


def test_denied_addresses_become_the_ranges_that_are_left(imported):
    imported.of(SMSBOX, USER + "user-deny-ip = 10.*.*.*;192.0.2.7\nuser-allow-ip = 10.1.2.*")
    ranges = [ipaddress.ip_network(text) for text in re.findall(
        r"- (\d\S+)", (imported.conf / "credentials.yml").read_text())]
    assert sum(each.num_addresses for each in ranges) == 2**32 - 2**24 - 1 + 256
    assert [any(ipaddress.ip_address(text) in each for each in ranges) for text in (
        "10.1.2.3", "10.1.3.3", "192.0.2.7", "192.0.2.6")] == [True, False, False, True]


def test_a_logins_prefixes_hold_although_kannel_ignores_them(imported):
    imported.of(SMSBOX, link(), USER + "denied-prefix = 44\nallowed-prefix = 447")
    assert [imported.provider_for(to) for to in ("4412", "+4412", "4471", "3312")] == [
        None, None, "A", "A"]
    assert imported.effects() == {"denied-prefix": "changed", "allowed-prefix": "changed"}


def test_disabling_a_provider_does_not_send_its_messages_to_one_that_denies_them(imported):
    imported.of(link("A", "allowed-prefix = 44;+44"), link("B", "denied-prefix = 44;+44"))
    assert (imported.provider_for("4412"), imported.effects()) == ("A", {})
    with (imported.conf / "smsg.properties").open("a") as properties:
        properties.write("outSms.instance.A.enable=false\n")
    assert [imported.provider_for(to) for to in ("4412", "+4412", "3312")] == [None, None, "B"]


def test_a_link_that_starts_dead_is_disabled(imported):
    imported.of(link("A", "dead-start = true\npreferred-prefix = 0"), link("B"))
    assert (imported.provider_for("012"), imported.effects()) == ("B", {"dead-start": "changed"})


def test_the_list_gives_file_line_and_reason_with_the_gravest_last(imported):
    imported.write("kannel.conf", SMSBOX + "white-list = x\n\ninclude = more\n")
    imported.write("more", link("A", "denied-prefix = 44\nport = 1\ncolour = secret\n"))
    lines = imported.command("import-kannel", "kannel.conf").stdout.splitlines()
    starts = [
        "more:5: dropped: port (smsc): a later line",
        "more:11: dropped: colour (smsc): there is no such setting",
        "more:9: changed: denied-prefix (smsc): it tells 44 from +44",
        "kannel.conf:4: blocked: white-list (smsbox): a list at a URL is not fetched",
        "wrote "]
    assert [line[:len(start)] for line, start in zip(lines, starts)] == starts
    assert lines[-1] == "providers: 1, logins: 0; settings dropped: 2, changed: 1, blocked: 1"


def test_only_the_owner_can_read_the_files(imported):
    earlier = os.umask(0)
    try:
        imported.of(link(), SMSBOX, USER)
    finally:
        os.umask(earlier)
    assert {path.name: path.stat().st_mode & 0o777 for path in imported.conf.iterdir()} == {
        name: 0o600 for name in FILES}


@pytest.mark.parametrize("name", FILES)
def test_nothing_is_written_beside_or_over_a_file_that_exists(imported, name):
    imported.write("kannel.conf", link())
    imported.write(f"conf/{name}", "mine")
    result = imported.command("import-kannel", "kannel.conf")
    assert result.returncode == 1 and f"{name} exists" in result.stderr
    assert {path.name: path.read_text() for path in imported.conf.iterdir()} == {name: "mine"}


def test_includes_are_found_beside_the_file_and_may_continue_a_group(imported):
    imported.write("etc/kannel.conf", link() + "include = rate\ninclude = links\n")
    imported.write("etc/rate", "throughput = 7")
    imported.write("etc/links/b.conf", link("B"))
    imported.write("etc/links/.c~", link("C"))
    imported.write("etc/links/old/d.conf", link("D"))
    properties = imported.of_file("etc/kannel.conf").properties("outSms.instance.")
    assert (properties["A.tps"], properties["pool.members"]) == ("7", "A,C,B")


@pytest.mark.parametrize("files, expected", [
    ({}, "kannel.conf:0: cannot read kannel.conf"),
    ({"kannel.conf": "# nothing\n"}, "kannel.conf:0: the file has no group"),
    ({"kannel.conf": "\ninclude = gone"}, 'kannel.conf:2: cannot include "gone"'),
    ({"kannel.conf": "include = /dev/null"}, "kannel.conf:1: /dev/null is neither a file"),
    ({"kannel.conf": "include = a", "a": "\n\ninclude = ./kannel.conf"},
     "a:3: ./kannel.conf has been read already"),
    ({"kannel.conf": "include = d", "d/a": "include = d"}, "d/a:1: d/a has been read already"),
    ({"kannel.conf": "include = 0"} | {str(n): f"include = {n + 1}" for n in range(70)},
     "62:1: includes are nested over 64 deep"),
    ({"kannel.conf": b"group = core\n\x00"}, "kannel.conf:2: a NUL byte"),
    ({"kannel.conf": "group = core\npassword secret=="}, "kannel.conf:2: expected name = value"),
    ({"kannel.conf": USER + "\nuser-deny-ip = *.*.*.*"}, "kannel.conf:6: user-deny-ip is in no"),
    ({"kannel.conf": "group = Core"}, "kannel.conf:1: a group's type is one word in lower case"),
    ({"kannel.conf": USER + "user-deny-IP = *.*.*.*"}, "kannel.conf:5: Kannel takes user-deny-IP"),
    ({"kannel.conf": USER + USER}, "kannel.conf:5: a blank line must come before a group"),
    ({"kannel.conf": "\ngroup = smsc\nsmsc = smpp\nport = 1"}, "kannel.conf:2: this smsc group"),
    ({"kannel.conf": link("A", "port = 70000")}, "kannel.conf:9: port must be a whole number"),
    ({"kannel.conf": link("A", "dest-addr-npi = -2")}, "kannel.conf:9: dest-addr-npi must be"),
    ({"kannel.conf": link("A", "throughput = 0,5")}, "kannel.conf:9: throughput must be a number"),
    ({"kannel.conf": link("A", "host = a # b")}, "kannel.conf:9: host must be a host's name"),
    ({"kannel.conf": link("A", "smsc-password = " + "secret" * 11)},
     "kannel.conf:9: smsc-password is longer than 64 bytes"),
    ({"kannel.conf": SMSBOX + "sendsms-port-ssl = yes"}, "kannel.conf:4: sendsms-port-ssl needs"),
])
def test_bad_input_is_refused_with_its_place_and_nothing_is_written(imported, files, expected):
    for name, content in files.items():
        imported.write(name, content)
    assert imported.refusal().startswith(expected)


def test_an_include_that_could_be_two_files_is_refused(imported):
    imported.write("etc/kannel.conf", "include = users")
    imported.write("etc/users", USER)
    imported.write("users", USER)
    assert "both in the working directory and in etc" in imported.refusal("etc/kannel.conf")


@pytest.mark.parametrize("content, cause", [
    (USER + "user-deny-ips = *.*.*.*\n", "did you mean user-deny-ip?"),
    (link(lines="denied-prefx = 449\n"), "did you mean denied-prefix?"),
    (link(lines="use_ssl = true\n"), "did you mean use-ssl?"),
    (SMSBOX + "denied-prefix = 449\n", "Kannel takes it in smsc or sendsms-user"),
    ("group = smsbx\nblack-list-regex = ^449\n", "nothing in the group smsbx"),
], ids=["login", "link", "tls", "wrong group", "misspelt group"])
def test_a_restriction_that_would_be_dropped_as_unknown_stops_the_import(sandbox, content, cause):
    importing = Import(sandbox)
    importing.write("kannel.conf", content)
    assert cause in importing.refusal()
