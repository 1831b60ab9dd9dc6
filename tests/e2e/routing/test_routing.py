"""The router, from routingTable.conf to what the providers receive."""

import signal

import pytest

from harness import smpp, wait_until

INVALID_DESTINATION = 0x0B


@pytest.fixture
def other(gateway, new_smsc):
    """A second provider, named `other`."""
    other = new_smsc()
    gateway.add_provider("other", other)
    return other


def send_all(gateway, count, **parameters):
    texts = [f"message {number}" for number in range(count)]
    for text in texts:
        gateway.send(text=text, **parameters)
    return texts


def once_each(texts):
    return dict.fromkeys(texts, 1)


def wait_for_decisions(gateway, verdict, count=1):
    name = "sendium_router_decisions_total"
    wait_until(lambda: gateway.metric("router", name, verdict=verdict) >= count,
               f"{count} {verdict} decisions")


def wait_for_rules(gateway, count):
    wait_until(lambda: gateway.metric("router", "sendium_router_rules") == count, "the reload")


def wait_for_binds(gateway, **binds):
    """The router hears of links from the stage-store, so its own view is what counts."""
    def seen(provider):
        return gateway.metric("router", "sendium_router_provider_bound", provider=provider)
    wait_until(lambda: {name: seen(name) for name in binds} == binds, f"the router to see {binds}")


def add_pool(gateway, settings):
    gateway.set_instance("pool", {"enable": True, "type": "pool", **settings})
    gateway.routes = ["pool::default:"]


def test_tables_and_conjunctions_choose_the_provider(gateway, smsc, other):
    gateway.routes = ["smppserver.smpp:type:==:18", "greece:to:startsWith:30", "upstream::default:",
                      "[greece]", r"other:login~~body:equals~~matches:web~~code \d+"]
    gateway.start()
    gateway.send(to="+306900000001", text="code 1")
    gateway.send(to="306900000001", text="news")
    gateway.send(to="447700900001", text="code 2")
    assert gateway.bind().submit("code 3").status == smpp.ESME_ROK

    elsewhere = ["news", "code 2", "code 3"]
    assert smsc.wait_for_texts(elsewhere) == once_each(elsewhere)
    assert other.wait_for_texts(["code 1"]) == once_each(["code 1"])


def test_a_copied_route_reaches_both_providers_exactly_once(gateway, smsc, other):
    gateway.routes = ["+other::default:", "+smppclient.other::default:", "upstream::default:"]
    gateway.start()
    texts = send_all(gateway, 200)
    smsc.wait_for_texts(texts)
    other.wait_for_texts(texts)
    gateway.stop()
    assert smsc.texts() == other.texts() == once_each(texts)


def test_the_final_destination_reports_and_its_copy_does_not(gateway, smsc, other, callbacks):
    gateway.routes = ["+other::default:", "upstream::default:"]
    other.on_submit = lambda _: INVALID_DESTINATION
    smsc.receipts = None
    gateway.start()
    sent = gateway.send({"dlr-url": callbacks.url()})
    other.wait_for(1)
    smsc.send_receipt(smsc.wait_for(1)[0])
    callbacks.wait_for(1)
    gateway.stop()
    assert [callback.query for callback in callbacks.requests] == [{"id": sent, "status": "1"}]


def test_an_unroutable_message_blocks_nothing_and_leaves_when_a_route_appears(gateway, smsc):
    gateway.routes = ["upstream:to:startsWith:44"]
    gateway.settings["sendium.sms.router-queue.capacity"] = 5
    gateway.start()
    waiting = send_all(gateway, 20)
    gateway.send(to="447700900001", text="routable")
    assert smsc.wait_for_texts(["routable"]) == once_each(["routable"])
    wait_for_decisions(gateway, "unroutable", 20)

    gateway.routes.append("upstream::default:")
    gateway.write()
    assert smsc.wait_for_texts(waiting) == once_each([*waiting, "routable"])
    assert gateway.log("router").count("no route for message") == 1


def test_a_bad_file_keeps_the_old_routes(gateway, smsc, other):
    gateway.start()
    gateway.routes = ["other::default:", "other:to:begins:30"]
    gateway.reload()
    gateway["router"].wait_for_log(r"routingTable.conf:2: unknown operator")
    gateway.send(text="old")
    smsc.wait_for_texts(["old"])
    assert gateway.is_ready("router")

    gateway.routes[1] = "other:to:startsWith:30"
    gateway.reload()
    wait_for_rules(gateway, 2)
    gateway.send(text="new")
    assert other.wait_for_texts(["new"]) == once_each(["new"])


def test_a_bad_file_stops_the_start_with_its_line(gateway):
    gateway.routes = ["loop::default:", "[loop]", "default::default:"]
    gateway.write()
    router = gateway.spawn("router")
    assert router.wait() == 2
    assert "routingTable.conf:3: tables form a cycle" in router.log()


def test_reloads_under_traffic_neither_lose_nor_repeat(gateway, smsc):
    gateway.start()
    texts = [f"message {number}" for number in range(300)]
    for number, text in enumerate(texts):
        gateway.send(text=text)
        if number % 10 == 0:
            gateway["router"].signal(signal.SIGHUP)
    smsc.wait_for_texts(texts)
    gateway.stop()
    assert smsc.texts() == once_each(texts)


def test_the_router_is_ready_only_with_the_stage_store(gateway, smsc):
    gateway.start("router", ready=False)
    assert gateway.readiness("router").status == 503
    gateway.start("ingress", "dispatcher", "stage-store")
    gateway.wait_ready("router")
    gateway.kill("stage-store")
    wait_until(lambda: not gateway.is_ready("router"), "the router to be unready")
    gateway.start("stage-store")
    gateway.wait_ready()
    gateway.send(text="after")
    smsc.wait_for_texts(["after"])


@pytest.mark.parametrize("point", ["router-dequeue", "route-publication"])
def test_a_batch_outlives_the_router_that_took_it(gateway, smsc, other, point):
    gateway.routes = ["+other::default:", "upstream::default:"]
    gateway.start("ingress", "dispatcher", "stage-store")
    texts = send_all(gateway, 20)
    assert gateway.spawn("router", {"SENDIUM_FAILURE_POINT": point}).wait() == -signal.SIGKILL
    assert not smsc.messages

    gateway.start("router")
    assert smsc.wait_for_texts(texts) == other.wait_for_texts(texts) == once_each(texts)


def test_work_of_a_removed_provider_moves_without_repeating_filters_or_copies(
        gateway, smsc, other, new_smsc):
    dead = new_smsc()
    dead.close()
    gateway.add_provider("dead", dead)
    gateway.set_instance("prefix", {"enable": True, "type": "rewrite", "to.replace": "00$0"})
    gateway.routes = ["prefix::default:", "+other::default:", "dead::default:", "other::default:",
                      "upstream::default:"]
    gateway.start(ready=False).wait_ready("ingress")
    texts = send_all(gateway, 10, to="306900000001")
    other.wait_for_texts(texts)

    gateway.settings = {key: None if ".dead." in key else value
                        for key, value in gateway.settings.items()}
    gateway.routes.remove("dead::default:")
    gateway.reload()
    smsc.wait_for_texts(texts)
    gateway.stop()
    assert smsc.texts() == other.texts() == once_each(texts)
    assert {message.destination for message in smsc.messages} == {"00306900000001"}


def test_a_message_that_a_provider_returns_can_take_another_route(gateway, smsc, other):
    smsc.on_submit = lambda _: INVALID_DESTINATION
    gateway.set_instance("upstream", {"status.retry.router": INVALID_DESTINATION})
    gateway.routes = ["other:outgateway~~rtxCnt:equals~~==:smppclient.upstream~~1",
                      "upstream::default:"]
    gateway.start()
    gateway.send(text="again")
    assert other.wait_for_texts(["again"]) == smsc.texts() == once_each(["again"])


def test_a_rejected_message_is_reported_and_not_sent(gateway, smsc, callbacks):
    gateway.set_instance("barred", {"enable": True, "type": "reject"})
    gateway.routes = ["+upstream::default:", "barred:to:startsWith:1900"]
    gateway.start()
    sent = gateway.send({"dlr-url": callbacks.url()}, to="19005550100")
    assert callbacks.wait_for(1)[0].query == {"id": sent, "status": "2"}
    gateway.send(text="allowed")
    assert smsc.wait_for_texts(["allowed"]) == once_each(["allowed"])


def test_a_pool_shares_its_traffic(gateway, smsc, other):
    add_pool(gateway, {"members": "upstream:4,other"})
    gateway.start()
    wait_for_binds(gateway, upstream=1, other=1)
    texts = send_all(gateway, 200)
    wait_until(lambda: smsc.texts() + other.texts() == once_each(texts), "every message")
    assert len(smsc.messages) > len(other.messages) > 0


def test_a_pool_uses_its_fallback_only_while_its_members_are_down(gateway, smsc, other):
    add_pool(gateway, {"members": "upstream", "fallback": "other"})
    gateway.start()
    wait_for_binds(gateway, upstream=1, other=1)
    smsc.close()
    wait_for_binds(gateway, upstream=0)
    gateway.send(text="during")
    other.wait_for(1)

    smsc.start()
    wait_for_binds(gateway, upstream=1)
    gateway.send(text="after")
    assert smsc.wait_for_texts(["after"]) == once_each(["after"])
    assert other.texts() == once_each(["during"])


def test_work_leaves_a_pool_member_that_stays_down(gateway, smsc, other):
    add_pool(gateway, {"members": "upstream", "fallback": "other", "evacuate.after": "300ms"})
    smsc.on_submit = lambda _: smsc.HOLD
    gateway.start()
    wait_for_binds(gateway, upstream=1, other=1)
    texts = send_all(gateway, 30)
    wait_for_decisions(gateway, "routed", 30)
    smsc.close()
    assert other.wait_for_texts(texts) == once_each(texts)


def test_the_lone_parts_of_a_group_leave_through_one_pool_member(gateway, smsc, other):
    add_pool(gateway, {"members": "upstream,other"})
    gateway.set_instance("smpp", {"reassembling.timeoutMillis": 100})
    gateway.start()
    wait_for_binds(gateway, upstream=1, other=1)
    client = gateway.bind()
    for reference in range(20):
        for number in (1, 2):
            part = bytes([5, 0, 3, reference, 3, number]) + b"part"
            submit = smpp.Message(esm_class=0x40, short_message=part)
            assert client.call(smpp.SUBMIT_SM, submit.encode()).status == smpp.ESME_ROK

    wait_until(lambda: len(smsc.messages) + len(other.messages) == 40, "every part")
    here, there = ({part.short_message[3] for part in one.messages} for one in (smsc, other))
    assert here and there and not here & there
