"""Kannel and the gateway get the same requests, and differ only as docs/http-api.md lists."""

import calendar
import collections
import re
import time
from urllib.parse import quote

import pytest

from harness import REPOSITORY, Callbacks, Smsc, request, smpp, wait_until
from harness.kannel import Kannel
from kannel_cases import ANY, CASES, Case

TLV_MORE_MESSAGES_TO_SEND = 0x0426
EVERYWHERE = {"More messages", "Validity", "Refusal words"}  # which a Side takes out
UNANSWERED, DROPPED = "unanswered", "dropped"
QUIET = 1.5  # seconds without news after which nothing more is expected: over Kannel's resend


def number_of(index):
    return f"3069{index:04}"


class Side:
    """One of the two programs, with a provider and a web server of its own."""

    def __init__(self, sandbox, smsc, cases):
        self.cases, self.smsc = cases, smsc
        self.web = sandbox.own(Callbacks(sandbox.port()))
        self.web.status = self.callback_status
        self.answers, self.sent_at = {}, {}
        self.submits = collections.defaultdict(list)
        self.habits, self.refusal_words = set(), set()
        smsc.on_pdu = self.on_pdu

    def callback_status(self, call):
        repeated = any(earlier.target == call.target for earlier in self.web.requests)
        return 500 if "fail" in call.query and not repeated else 200

    def on_pdu(self, link, pdu):
        if pdu.command != smpp.SUBMIT_SM:
            return None
        message = pdu.message
        index = int(re.search(r"3069(\d{4})", message.destination)[1])
        case, earlier = self.cases[index], len(self.submits[index])
        self.submits[index].append(message)
        status = case.statuses[earlier] if earlier < len(case.statuses) else smpp.ESME_ROK
        if status == DROPPED:
            link.close()
        if status:
            return b"" if status in (DROPPED, UNANSWERED) else pdu.response(status=status)

        message.id = f"{index + 1}0{earlier}"
        response = pdu.response(smpp.c_string(message.id))
        receipts = b"".join(
            smpp.encode(smpp.DELIVER_SM, link.next_sequence(), receipt(message, form).encode())
            for form in case.receipts if message.registered_delivery)
        return receipts + response if case.early else response + receipts

    def send(self, port, index):
        case, number = self.cases[index], number_of(index)
        valid = {"username": "web", "password": "web-secret", "from": "Shop", "to": number}
        url = quote(self.web.url(f"/{index}?{case.callback}"), safe="")
        given = [pair for pair in case.query.split("&") if pair]
        defaults = valid | {"text": "hello"}
        if case.callback and "CALLBACK" not in case.query:
            defaults["dlr-url"] = url
        names = {pair.partition("=")[0] for pair in given}
        pairs = [f"{name}={value}" for name, value in defaults.items() if name not in names]
        query = "&".join(pairs + [pair for pair in given if "=" in pair])
        headers = {}
        if case.headers:
            headers = {f"X-Kannel-{name.title()}": value for name, value in valid.items()}
            headers = {k: v for k, v in (headers | case.headers).items() if v is not None}

        self.sent_at[index] = time.time()
        answer = request(
            port, f"{case.path}?{query}".replace("NUMBER", number).replace("CALLBACK", url),
            case.method, case.body and case.body.replace(b"NUMBER", number.encode()), headers)
        self.answers[index] = (f"{answer.status} {answer.text}", answer.headers["Content-Type"])

    def minutes(self, index, text):
        """An SMPP time, in minutes after the request."""
        if not text:
            return None
        if text.endswith("R"):
            self.habits.add("Validity")
            days, hours, minutes, seconds = (int(text[at:at + 2]) for at in range(4, 12, 2))
            return round((days * 24 + hours) * 60 + minutes + seconds / 60)
        instant = calendar.timegm(time.strptime(text, "%y%m%d%H%M%S000+"))
        return round((instant - self.sent_at[index]) / 60)

    def describe(self, index, message):
        tlvs = dict(message.tlvs)
        if tlvs.pop(TLV_MORE_MESSAGES_TO_SEND, None):
            self.habits.add("More messages")
        plain = ("service_type", "esm_class", "protocol_id", "priority", "registered_delivery",
                 "replace_if_present", "data_coding", "default_message_id", "payload")
        return {
            "destination": f"{message.destination_ton}/{message.destination_npi} "
                           f"{message.destination}",
            # Each program counts its own references.
            "udh": re.sub(rb"(?s)\x00\x03.(..)\Z", b"\x00\x03R\\1", message.udh),
            "source": f"{message.source_ton}/{message.source_npi} {message.source}",
            "schedule": self.minutes(index, message.schedule),
            "validity": self.minutes(index, message.validity),
            "tlvs": tlvs, **{name: getattr(message, name) for name in plain}}

    def callbacks(self, index):
        """The queries as they were written, less what depends on the clock or on chance."""
        queries = "\n".join(sorted(call.target.partition("?")[2] for call in list(self.web.requests)
                                   if call.path == f"/{index}"))
        for count, found in enumerate(dict.fromkeys(re.findall(r"I=([-\da-f]{36})", queries))):
            queries = queries.replace(found, f"id-{count}")
        refusal = re.compile(r"(?<=NACK%2F0x[\da-f]{8}%2F)[^&\n]+")
        self.refusal_words.update(refusal.findall(queries))
        queries = refusal.sub("words", queries)

        def recent(match):
            written = calendar.timegm(time.strptime(match[1], "%Y-%m-%d+%H:%M:%S"))
            near = written == int(match[2]) and abs(written - self.sent_at[index]) < 120
            return "&t=now" if near else match[0]
        return re.sub(r"&t=([-+:\d]+)&T=(\d+)", recent, queries).splitlines()

    def result(self, index):
        parts = sorted((self.describe(index, message) for message in list(self.submits[index])),
                       key=lambda part: (part["destination"], part["udh"]))
        answer, content_type = self.answers[index]
        return {"answer": answer, "content_type": content_type, "parts": len(parts),
                "callbacks": self.callbacks(index),
                **{name: [part[name] for part in parts] for name in (parts[0] if parts else ())}}

    def news(self):
        return len(self.web.requests) + sum(map(len, list(self.submits.values())))


def receipt(submitted, form):
    form = {"stat": form} if isinstance(form, str) else form
    message = Smsc.receipt_for(submitted, form.get("stat", "DELIVRD"))
    text = message.text.replace(f"id:{submitted.id}", f"id:{form.get('id', submitted.id)}")
    text = text.replace("sub:001", f"sub:{form.get('sub', '001')}") + form.get("tail", "")
    message.short_message = text.encode()
    if "tlvs" in form:
        message.tlvs = {smpp.TLV_RECEIPTED_MESSAGE_ID: smpp.c_string(submitted.id), **form["tlvs"]}
    if form.get("in_payload"):
        message.short_message, message.tlvs = b"", {smpp.TLV_MESSAGE_PAYLOAD: text.encode()}
    return message


def complaint(case, theirs, ours):
    """What is wrong with our result, or None. Another answer or count explains all the rest."""
    differing = {name for name in theirs | ours if theirs.get(name) != ours.get(name)}
    for cause in ("answer", "parts"):
        differing = {cause} if cause in differing else differing
    wrong = (differing ^ case.ours.keys()) | {
        name for name, value in case.ours.items() if value is not ANY and value != ours.get(name)}
    if ours["parts"] and not ours["answer"].startswith("202"):
        wrong.add("parts")
    return wrong and f"{case!r:.200}" + "".join(
        f"\n    {name}: Kannel {theirs.get(name)!r:.400}, we {ours.get(name)!r:.400}"
        for name in sorted(wrong))


class Pair:
    def __init__(self, sandbox, gateway, smsc, cases, link):
        self.cases, self.gateway = cases, gateway
        self.ours = Side(sandbox, smsc, cases)
        self.theirs = Side(sandbox, sandbox.own(Smsc(sandbox.port())), cases)
        gateway.settings |= {
            "sendium.callbacks.retry.first": "50ms",
            "sendium.http.tlvs": "campaign:0x1400:octetstring, brand:0x1401:nulterminated, "
                                 "tariff:0x1402:integer:2"}
        gateway.start()
        self.kannel = Kannel(sandbox, self.theirs.smsc.port, "gateway", "smsc-pw", link)
        self.wait_for_our_answer("0: Accepted for delivery")

    def wait_for_our_answer(self, words):
        """Asks with messages that are not due while the test lasts."""
        target = "/cgi-bin" + self.gateway.sendsms_target(deferred=60)
        wait_until(lambda: request(self.gateway.http_port, target).text == words, repr(words))

    def send(self, index):
        self.theirs.send(self.kannel.http_port, index)
        self.ours.send(self.gateway.http_port, index)

    def complaints(self):
        return [found for index in self.ours.answers if (found := complaint(
            self.cases[index], self.theirs.result(index), self.ours.result(index)))]

    def check(self):
        """Waits until the results are as listed and have stopped changing."""
        first_seen = {}

        def settled():
            since = first_seen.setdefault((self.ours.news(), self.theirs.news()), time.monotonic())
            return time.monotonic() - since > QUIET and not self.complaints()
        wait_until(settled, lambda: "agreement:\n" + "\n".join(self.complaints()),
                   timeout=20)


@pytest.fixture
def new_pair(sandbox, gateway, smsc):
    return lambda cases, link="": Pair(sandbox, gateway, smsc, cases, link)


def test_the_same_requests_have_the_same_results_but_for_the_listed_differences(new_pair):
    pair = new_pair(CASES)
    for index in range(len(CASES)):
        pair.send(index)
    pair.check()
    assert (pair.theirs.habits, pair.ours.habits) == ({"More messages"}, {"Validity"})
    assert pair.theirs.refusal_words != pair.ours.refusal_words


def test_both_send_again_after_silence_or_a_lost_link_and_queue_without_one(new_pair, gateway):
    gateway.set_instance("upstream", {"request.tout": 1000})
    pair = new_pair([Case(statuses=(UNANSWERED,)), Case(statuses=(DROPPED,)), Case()],
                    "wait-ack = 2\nenquire-link-interval = 1")
    sides = (pair.theirs, pair.ours)
    for index in (0, 1):
        pair.send(index)
        wait_until(lambda: all(len(side.submits[index]) == 2 for side in sides), "the repeats")

    for side in sides:
        side.smsc.close()
    wait_until(lambda: not pair.kannel.is_bound(), "Kannel to lose its link")
    pair.wait_for_our_answer("3: Queued for later delivery")
    pair.send(2)
    for side in sides:
        side.smsc.start()
    wait_until(lambda: all(side.submits[2] for side in sides), "the queued message")
    assert pair.theirs.result(2) == pair.ours.result(2)


def test_the_manual_lists_exactly_the_differences_that_occur():
    section = (REPOSITORY / "docs/http-api.md").read_text().partition("### Differences")[2]
    documented = set(re.findall(r"^\| \*\*(.+?)\*\* \|", section, re.M))
    assert documented == {case.difference for case in CASES if case.ours} | EVERYWHERE
