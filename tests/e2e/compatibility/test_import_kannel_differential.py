"""Kannel runs a kannel.conf, then the gateway runs its import, and the same providers compare."""

import collections
import itertools
import json
import random
import re
import time
from urllib.parse import urlencode

import pytest

from harness import Gateway, request, smpp, wait_until
from harness.gateway import SERVICES
from harness.kannel import KannelBoxes

BOXES = """group = core
admin-interface = 127.0.0.1
admin-port = {admin_port}
admin-password = admin-secret
smsbox-interface = 127.0.0.1
smsbox-port = {smsbox_port}
{core}

group = smsbox
bearerbox-host = 127.0.0.1
sendsms-interface = 127.0.0.1
sendsms-port = {sendsms_port}
{smsbox}

include = links
include = "users.conf"
"""

LINK = """group = smsc
smsc = smpp
host = 127.0.0.1
smsc-username = link
smsc-password = "a \\"b\\\\ "
system-type = ""
max-pending-submits = 500
"""

PASSWORD = 'p#"w: \\d'
GSM_TILDE = b"\x1b="

# To so many numbers of each kind, so that every link which shares them gets one. Of three links,
# a given one goes without once in 10^9 times.
SPREAD = 52


class Trial:
    """`links` and `users` hold the lines that a group has beyond the ordinary."""

    def __init__(self, sandbox, new_smsc, links, users, core="", smsbox=""):
        self.sandbox, self.core, self.smsbox = sandbox, core, smsbox
        self.smscs = [new_smsc() for _ in links]
        (sandbox.directory / "links").mkdir()
        for index, (lines, smsc) in enumerate(zip(links, self.smscs)):
            binding = "" if "PORT" in lines else "port = PORT\ntransceiver-mode = yes\n"
            (sandbox.directory / f"links/{index}").write_text(
                (LINK + binding + lines).replace("PORT", str(smsc.port)))
        (sandbox.directory / "users.conf").write_text("\n".join(
            f"group = sendsms-user\nusername = {name}\npassword = {PASSWORD}\n{lines}\n"
            for name, lines in users.items()))

    def send(self, port, cases, spread):
        """Returns the cases whose login was refused."""
        refused = set()
        for case in cases:
            user, smsc, prefix = case
            query = {"username": user, "password": PASSWORD, "from": "123", "text": repr(case),
                     "to": " ".join(f"{prefix}9{n:03}" for n in range(spread))}
            answer = request(port, "/cgi-bin/sendsms?" + urlencode(
                query | ({} if smsc is None else {"smsc": smsc})))
            if answer.text.startswith("Authorization failed"):
                refused.add(case)
        return refused

    def collect(self):
        """Takes what the providers have: how each was bound, and what it got of each case."""
        binds = [sorted((pdu.command, pdu.body) for pdu in smsc.pdus if pdu.command in smpp.BINDS)
                 for smsc in self.smscs]
        places, counts = collections.defaultdict(set), collections.Counter()
        for index, smsc in enumerate(self.smscs):
            for message in smsc.messages:
                case = message.short_message.replace(GSM_TILDE, b"~").decode("latin-1")
                counts[case] += 1
                places[case].add((
                    index, message.source_ton, message.source_npi, message.source,
                    message.destination_ton, message.destination_npi, message.destination[:-3],
                    message.service_type, message.esm_class))
            smsc.messages.clear()
            smsc.pdus.clear()
        return binds, {case: (counts[case], places[case]) for case in places}

    def run_kannel(self, cases, binds, spread):
        kannel = KannelBoxes(self.sandbox, BOXES, binds, core=self.core, smsbox=self.smsbox)
        refused = self.send(kannel.http_port, cases, spread)
        first_seen = {}

        def settled():
            count = sum(len(smsc.messages) for smsc in self.smscs)
            quiet = time.monotonic() - first_seen.setdefault(count, time.monotonic())
            return quiet > 1 and not re.search(r"queued [1-9]", kannel.status())
        wait_until(settled, "Kannel to send all", timeout=60)
        kannel.kill()
        return kannel, (refused, *self.collect())

    def run_gateway(self, kannel, cases, binds, spread):
        gateway = Gateway(self.sandbox)
        result = gateway.command("import-kannel", kannel.conf)
        assert result.returncode == 0, result.stderr
        gateway.env = {f"sendium.{name}.admin.port": port
                       for name, port in gateway.admin_ports.items()}
        for service in SERVICES:
            gateway.spawn(service)
        gateway.wait_ready()
        wait_until(lambda: gateway.metric("dispatcher", "sendium_provider_binds") == binds, "binds")
        senders = sum(any(link.bound_as != smpp.BIND_RECEIVER for link in smsc.bound_links())
                      for smsc in self.smscs)
        wait_until(lambda: gateway.command("status").stdout.count("bound (") >= senders,
                   "the store to know of the binds")
        refused = self.send(kannel.http_port, cases, spread)
        drained = gateway.command("drain", "--json")
        assert drained.returncode == 0, json.loads(gateway.command("status", "--json").stdout)
        return refused, *self.collect()

    def compare(self, users, names, prefixes, binds=None, spread=SPREAD):
        """Returns the links that got each case, which are the same for both."""
        cases = list(itertools.product(users, names, prefixes))
        binds = binds or len(self.smscs)
        kannel, theirs = self.run_kannel(cases, binds, spread)
        ours = self.run_gateway(kannel, cases, binds, spread)
        assert ours[:2] == theirs[:2]
        # Kannel passes over a link that is busy with earlier cases, so it gets such a case alone.
        for case in cases:
            used = theirs[2].get(repr(case), (0, set()))[1]
            if used and used < ours[2].get(repr(case), (0, set()))[1]:
                _, (_, _, alone) = self.run_kannel([case], binds, spread)
                used |= alone[repr(case)][1]
        assert {case: (theirs[2].get(case), ours[2].get(case)) for case in theirs[2] | ours[2]
                if theirs[2].get(case) != ours[2].get(case)} == {}
        return {case: {place[0] for place in ours[2].get(repr(case), (0, ()))[1]} for case in cases}


@pytest.fixture
def new_trial(sandbox, new_smsc):
    return lambda *arguments, **options: Trial(sandbox, new_smsc, *arguments, **options)


def test_names_and_prefixes_choose_the_same_links(new_trial):
    trial = new_trial(
        ["smsc-id = A\npreferred-smsc-id = A\ndenied-prefix = 44;+1\nallowed-prefix = 447",
         "smsc-id = B\ndenied-smsc-id = vip;A b\npreferred-prefix = 33;+33\ndenied-prefix = +1",
         'smsc-id = C\nallowed-smsc-id = vip;A b;;B\ndenied-smsc-id = B\nallowed-prefix = "4; 33"'],
        {"web": "", "bank": "forced-smsc = vip", "shop": "default-smsc = A"})
    links = trial.compare(["web", "bank", "shop"], [None, "", "A", "a", "B", "A b"],
                          ["440", "447", "+440", "33", "+1"])

    assert links["web", None, "447"] == {0, 1}
    assert links["web", None, "440"] == links["web", "a", "33"] == {1}
    assert links["bank", "A", "440"] == {2}
    assert links["shop", None, "447"] == {0}
    assert links["shop", "", "447"] == {0, 1, 2}
    assert links["web", None, "+1"] == set()


@pytest.mark.parametrize("seed", [1, 2])
def test_random_lists_choose_the_same_links(new_trial, seed):
    chance = random.Random(seed)
    names, prefixes = ["A", "B", "C"], ["4", "44", "447", "+", "+44", "0"]

    def lists():
        return "\n".join(
            f"{word}-{kind} = {';'.join(chance.sample(entries, chance.randint(1, 2)))}"
            for kind, entries in (("smsc-id", names), ("prefix", prefixes))
            for word in ("allowed", "denied", "preferred") if chance.random() < 0.45)
    links = new_trial([lists() for _ in range(3)], {"web": ""}).compare(
        ["web"], [None, *names], [*prefixes, "3"])
    assert any(links.values())


def test_a_preferred_link_that_is_down_gives_way_only_to_one_that_allows_the_message(new_trial):
    trial = new_trial(["preferred-prefix = 44", "denied-prefix = 44", "allowed-prefix = 44"],
                      {"web": ""})
    trial.smscs[0].close()
    assert trial.compare(["web"], [None], ["44", "33"], binds=2) == {
        ("web", None, "44"): {2}, ("web", None, "33"): {1}}


def test_the_same_logins_may_send_to_the_same_numbers_rewritten_alike(new_trial):
    users = {
        "web": "",
        "near": 'user-deny-ip = "*.*.*.*"\nuser-allow-ip = "192.0.2.1;127.0.*.*"',
        "far": 'user-deny-ip = "*.*.*.*"\nuser-allow-ip = "192.0.2.1; 127.0.0.1"',
        "shunned": "user-deny-ip = 127.*.0.1",
        "open": "user-allow-ip = 192.0.2.1",
        "brand": "faked-sender = Shop $1",
        "a~~b:": "white-list-regex = ^(00|44)\nfaked-sender = +4930",
        "careful": "black-list-regex = ^\\+?3\\d8",
    }
    trial = new_trial(
        ['unified-prefix = "+49,09;0044,+44"'], users, smsbox="black-list-regex = 666",
        core='unified-prefix = "+358,00358,05;+,00;44,4;-,7"\nblack-list-receiver-regex = ^[+]1|^2')
    links = trial.compare(
        [*users, "nobody"], [None],
        ["00358", "05", "001", "0033", "+358", "358", "44", "+44", "41", "7", "72", "09", "1666"],
        spread=1)

    assert {user for (user, _, _), got in links.items() if got} == set(users) - {"far", "shunned"}
    assert {to for (user, _, to), got in links.items() if user == "web" and not got} == {
        "001", "72", "1666"}


def test_links_bind_and_address_alike(new_trial):
    trial = new_trial(
        ["port = PORT\nallowed-smsc-id = A\ninterface-version = 33\nesm-class = 0\n"
         "system-type = VMA\nservice-type = CMT\ndest-addr-ton = 1",
         "receive-port = PORT\naddress-range = ^44\nbind-addr-ton = 010\nbind-addr-npi = 0x1",
         "allowed-smsc-id = B\ninstances = 3\nsource-addr-ton = 3\nsource-addr-npi = 9\n"
         "dest-addr-ton = 0\ndest-addr-npi = 1\nour-host = 127.0.0.1",
         "allowed-smsc-id = é\nalt-charset = ISO-8859-1\n"
         "source-addr-ton = -1\nsource-addr-npi = -1\ndest-addr-ton = 1\ndest-addr-npi = -1"],
        {"web": ""})
    links = trial.compare(["web"], ["A", "B", "é"], ["44", "+44"], binds=6, spread=1)
    assert [links["web", name, "44"] for name in ("A", "B", "é")] == [{0}, {2}, {3}]
