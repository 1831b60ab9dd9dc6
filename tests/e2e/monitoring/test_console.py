"""The console on the stage-store's admin port: in Chromium, and its JSON without."""

import concurrent.futures
import json
import re
from datetime import datetime, timedelta, timezone

import pytest

from harness import REPOSITORY, HttpLoad, Sandbox, request, smpp, wait_until
from harness.storage import wait_until_sent
from monitoring.browser import Browser

PAGE = REPOSITORY / "services/stage-store/console/page"
UNKNOWN_ID = "01890a5d-ac96-774b-bcce-b302099a8057"
HOSTILE = "<img/src/onerror>\"'&amp;<b>" + "W" * 30


@pytest.fixture(scope="module")
def browser():
    with Sandbox() as sandbox:
        yield Browser(sandbox)


def address(gateway):
    return f"http://127.0.0.1:{gateway.admin_ports['stage-store']}/"


@pytest.fixture
def page(browser, gateway):
    """The browser. Whatever the test does, the page must keep to its port and report no error."""
    browser.emulate()
    yield browser
    browser.evaluate("0")
    requests, errors = list(browser.requests), list(browser.errors)
    browser.open("about:blank")
    assert requests
    assert [url for url in requests if not url.startswith(address(gateway))] == []
    assert errors == []


def forgive(page, pattern):
    """The browser itself logs a request that fails."""
    page.errors[:] = [error for error in page.errors if not re.search(pattern, error)]


def get(gateway, path, method="GET"):
    return request(gateway.admin_ports["stage-store"], path, method)


def overview(gateway):
    return get(gateway, "/console/overview").json()


def look_up(gateway, message_id):
    return get(gateway, f"/console/messages/{message_id}")


def wait_for_status(gateway, message_id, status):
    wait_until(lambda: look_up(gateway, message_id).json()["message"]["status"] == status, status)


def test_the_figures_follow_messages_through_the_stages(gateway, smsc, page):
    smsc.on_submit, smsc.receipts = lambda message: smsc.HOLD, None
    gateway.set_instance("upstream", {"dlr.always": True})
    gateway.routes = ["upstream:to:startsWith:30"]
    gateway.use_profile("file/file/file").start("ingress", "stage-store")
    page.open(address(gateway))

    def depths():
        return [page.text(f"#{stage} .depth")
                for stage in ("pending", "router-queue", "routed-work", "receipts")]

    def wait_for_depths(*expected):
        wait_until(lambda: depths() == [str(depth) for depth in expected], lambda: depths())

    wait_for_depths(0, 0, 0, 0)
    assert (page.text("#state"), page.text("#notices")) == ("Ready", "")
    assert page.text("#storage").startswith(
        "file/file/file Durable After a restart, the selected batch and the recorded destinations")

    for to in ["306900000001"] * 7 + ["447700900123"] * 2:
        gateway.send(to=to)
    wait_for_depths(9, 9, 0, 0)
    gateway.start("router")
    wait_for_depths(9, 0, 7, 0)
    page.wait_for("#pending", "Without a route 2")
    wait_until(lambda: re.search(r"upstream No dispatcher 7 \d+ s", page.text("#providers")))
    assert re.search(r"Oldest \d+ s", page.text("#routed-work"))
    assert "Oldest –" in page.text("#router-queue")

    gateway.start("dispatcher")
    page.wait_for("#providers", "upstream 1 bind 7")
    smsc.wait_for(7)
    smsc.release()
    wait_for_depths(2, 0, 0, 7)
    wait_until(lambda: re.search(r"Submitted [1-7](\.\d)?/s", page.text("#receipts")), "a rate")
    assert gateway.command("provider", "pause", "upstream").returncode == 0
    page.wait_for("#providers", "upstream Paused 0 –")


def test_the_chart_is_filled_before_the_page_is_first_opened(gateway, smsc, page):
    smsc.on_submit = lambda message: smpp.ESME_RINVDSTADR * message.text.endswith("0")
    gateway.start()
    HttpLoad(gateway, count=200, connections=4).wait()

    def totals():
        trend = overview(gateway)["trend"]
        return len(trend["age"]) >= 3 and [
            (trend[name][0], trend[name][-1])
            for name in ("accepted", "selected", "routed", "submitted", "failed", "pending")]
    wait_until(lambda: totals() == [(0, 200), (0, 200), (0, 200), (0, 180), (0, 20), (0, 0)],
               lambda: totals())

    page.open(address(gateway))
    notice = page.wait_for("#notices", "NON-DURABLE")
    assert "a restart loses them" in notice
    assert page.evaluate("document.querySelector('#throughput .line').getBBox().width") > 0
    top = page.evaluate("document.querySelectorAll('#throughput text')[2].textContent")
    assert top != "2", "the axis has risen to the traffic"

    plot = page.evaluate("document.querySelector('#throughput .plot').getBoundingClientRect()"
                         ".toJSON()")
    page.call("Input.dispatchMouseEvent", type="mouseMoved", x=plot["x"] + 50, y=plot["y"] + 50)
    page.wait_for("#throughput .legend", " s ago Accepted")


def test_rates_come_from_the_samples_and_an_outage_is_a_gap(gateway, page):
    gateway.start("stage-store")
    page.open(address(gateway))
    page.wait_for("#state", "Ready")
    trend = {"interval": 2000, "age": [20000, 18000, 5000, 3000, 500], "n": [0, 10, 50, 70, 95]}

    def call(module, expression):
        return page.evaluate(f"import('./console/{module}.js').then(it => {expression})")

    points = call("trend", f"it.rates({json.dumps(trend)}, 'n')")
    assert [point["value"] for point in points] == [None, 5, None, None, 10, 10]
    assert call("trend", f"it.currentRate({json.dumps(trend)}, 'n')") == 10
    trend["age"] = [age + 60000 for age in trend["age"]]
    assert call("trend", f"it.currentRate({json.dumps(trend)}, 'n')") is None
    assert call("format", "[999, 59999, 60000, 3661000, 9e7, null].map(it.duration)") == [
        "< 1 s", "59 s", "1 min", "1 h 1 min", "1 d 1 h", "–"]


def test_look_up_tells_found_unknown_and_malformed_ids_apart(gateway, smsc, page):
    gateway.set_instance("upstream", {"dlr.always": True})
    gateway.start()
    delivered = gateway.send()
    wait_for_status(gateway, delivered, "delivered")
    smsc.on_submit = lambda message: smsc.HOLD
    waiting = gateway.send()
    smsc.wait_for(2)
    page.open(address(gateway))
    page.wait_for("#state", "Ready")

    page.enter("#message-id", f" {delivered.upper()} ")
    time = r"\d{4}-\d\d-\d\d \d\d:\d\d:\d\d\.\d{3} UTC"
    assert re.fullmatch(f"Delivered It has finished. Accepted {time} Submitted · upstream {time} "
                        f"Delivered · upstream {time}", page.wait_for("#message", "Delivered"))
    page.enter("#message-id", waiting)
    assert re.fullmatch(f"Queued It is in routed work. Accepted {time} Sending · upstream",
                        page.wait_for("#message", "Queued"))
    for malformed in ("../../q/metrics", delivered[:-1], HOSTILE):
        page.enter("#message-id", UNKNOWN_ID)
        page.wait_for("#message", "No message has this id")
        page.enter("#message-id", malformed)
        page.wait_for("#message", "That is not a message id")

    assert look_up(gateway, UNKNOWN_ID).json() == {"message": None}
    for malformed in ("", "x", delivered + "0", "%ff" * 36):
        response = look_up(gateway, malformed)
        assert (response.status, response.json()) == (400, {"error": "that is not a message id"})


def test_look_up_tells_of_a_retry_and_of_a_missing_route(gateway, smsc, page):
    smsc.on_submit = lambda message: smpp.ESME_RSYSERR
    gateway.set_instance("upstream", {"fail.action.worker.sleep": 3600 * 1000})
    gateway.routes = ["upstream:to:startsWith:30"]
    gateway.start()
    retried, lost = gateway.send(), gateway.send(to="447700900123")

    def message(message_id):
        return look_up(gateway, message_id).json()["message"]
    [work] = wait_until(lambda: [work for work in message(retried)["destinations"]
                                 if "retry_at" in work], "the retry")
    wait = datetime.fromisoformat(work["retry_at"]) - datetime.now(timezone.utc)
    assert timedelta(minutes=59) < wait <= timedelta(hours=1)
    page.open(address(gateway))
    page.wait_for("#state", "Ready")

    page.enter("#message-id", retried)
    due = work["retry_at"].replace("T", " ").replace("Z", " UTC")
    assert page.wait_for("#message", "Queued").endswith(
        f"Waiting · upstream Attempts so far: 1 Next at {due}")

    def says_no_route():
        """Not while a router tries it again."""
        page.enter("#message-id", lost)
        return re.fullmatch(r"Queued It is in pending\. Accepted .* UTC It has no route\.",
                            page.wait_for("#message", "It is in"))
    wait_until(says_no_route, lambda: page.text("#message"))


def test_a_hostile_name_stays_text_and_fits_a_phone_in_the_dark(gateway, smsc, page):
    gateway.add_provider(HOSTILE, smsc)
    gateway.routes = [f"{HOSTILE}::default:"]
    gateway.start()
    message_id = gateway.send()
    wait_until_sent(gateway)
    page.open(address(gateway))
    page.wait_for("#providers", f"{HOSTILE} 1 bind")
    page.enter("#message-id", message_id)
    page.wait_for("#message", f"Submitted · {HOSTILE}")
    assert page.evaluate("document.querySelectorAll('main img, #providers b').length") == 0

    def brightness():
        colour = page.evaluate("getComputedStyle(document.body).backgroundColor")
        return int(re.search(r"\d+", colour)[0])
    assert brightness() > 200
    page.emulate(width=320, height=640, scheme="dark")
    assert brightness() < 50
    assert page.evaluate("document.documentElement.scrollWidth") == 320

    with pytest.raises(AssertionError, match="TrustedHTML"):
        page.evaluate("document.body.innerHTML = '<b>markup</b>'")
    forgive(page, "TrustedHTML")


def test_the_page_says_when_the_store_is_gone_and_recovers(gateway, page):
    gateway.start("stage-store")
    page.open(address(gateway))
    page.wait_for("#state", "Ready")

    gateway.kill("stage-store")
    assert "figures below are from" in page.wait_for("#notices", "cannot be reached")
    assert page.text("#state") == "Unreachable"
    page.enter("#message-id", UNKNOWN_ID)
    page.wait_for("#message", "did not answer")

    gateway.start("stage-store")
    page.wait_for("#state", "Ready")
    assert "cannot be reached" not in page.text()
    forgive(page, "net::ERR_(CONNECTION|EMPTY)")


def test_the_page_works_while_storage_hangs_or_is_down(gateway, own_postgres, page):
    gateway.use_profile("postgresql/postgresql/postgresql", own_postgres).start("stage-store")

    own_postgres.server.freeze()
    with concurrent.futures.ThreadPoolExecutor(12) as pool:
        lookups = [pool.submit(look_up, gateway, UNKNOWN_ID) for _ in range(12)]
        page.open(address(gateway))
        assert re.search("does not answer|PostgreSQL", page.wait_for("#notices", "Not ready."))
        assert page.text("#pending .depth") == "–"
        own_postgres.server.thaw()
    refusals = [lookup.result().json().get("error") for lookup in lookups]
    assert refusals.count("too many look-ups are waiting") == 4
    page.wait_for("#state", "Ready")

    own_postgres.server.stop(immediately=True)
    page.wait_for("#notices", "Not ready. Cannot connect to PostgreSQL")
    assert "Message storage Down" in page.text("#storage")
    assert page.text("#providers") == "Not known while storage is down."
    page.enter("#message-id", UNKNOWN_ID)
    page.wait_for("#message", "It cannot be looked up now")
    assert own_postgres.password not in page.text() + get(gateway, "/console/overview").text

    own_postgres.server.start()
    page.wait_for("#state", "Ready")
    assert look_up(gateway, UNKNOWN_ID).json() == {"message": None}
    forgive(page, "status of 503")


def test_no_text_or_number_is_served_even_if_a_provider_or_a_filter_quotes_it(gateway, smsc):
    sender, recipient, text = "447700900456", "447700900123", "Swordfish"
    smsc.receipts = None
    smsc.on_pdu = lambda link, pdu: (
        pdu.response(smpp.c_string(recipient)) if pdu.command == smpp.SUBMIT_SM else None)
    gateway.set_instance("upstream", {"dlr.always": True})
    gateway.set_instance("barred", {"enable": True, "type": "reject",
                                    "reason": "+44 7700 900999 has opted out"})
    gateway.routes.insert(0, "barred:to:endsWith:999")
    gateway.start()
    served = []

    for quoted, shown in [("034", "034"), (recipient, None), (text, None)]:
        message_id = gateway.send({"from": sender}, to=recipient, text=text)
        wait_for_status(gateway, message_id, "submitted")
        smsc.deliver(smpp.Message(
            source=recipient, destination=sender, esm_class=smpp.ESM_RECEIPT,
            short_message=f"id:{recipient} stat:UNDELIV err:{quoted} text:{text}".encode()))
        wait_for_status(gateway, message_id, "failed")
        served.append(look_up(gateway, message_id))
        assert served[-1].json()["message"]["timeline"][-1].get("error") == shown

    barred = gateway.send(to="447700900999")
    wait_for_status(gateway, barred, "failed")
    served += [look_up(gateway, barred), get(gateway, "/console/overview")]
    assert served[-2].json()["message"]["timeline"][-1]["reason"] == "+## #### ###### has opted out"
    for response in served:
        assert not re.search(f'7700 ?900|{text}|"web"', response.text)


def test_the_files_are_served_as_they_are_to_get_alone_under_a_strict_policy(gateway):
    gateway.start("stage-store")
    files = {f"/console/{file.name}": file for file in PAGE.iterdir()} | {"/": PAGE / "index.html"}
    for path, file in files.items():
        assert get(gateway, path).body == file.read_bytes()

    for path in [*files, "/console/overview", f"/console/messages/{UNKNOWN_ID}"]:
        headers = get(gateway, path).headers
        assert headers["X-Content-Type-Options"] == "nosniff"
        policy = dict(rule.split(" ", 1) for rule in headers["Content-Security-Policy"].split("; "))
        assert policy["default-src"] == policy["frame-ancestors"] == "'none'"
        assert set(policy.values()) == {"'none'", "'self'", "'script'"}
        for method in ("POST", "PUT", "DELETE", "HEAD", "OPTIONS"):
            response = get(gateway, path, method)
            assert (response.status, response.headers["Allow"]) == (405, "GET")

    for path in ("/console/", "/console/missing.js", "/console/../CMakeLists.txt", "/index.html"):
        assert get(gateway, path).status == 404
