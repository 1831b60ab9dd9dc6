"""Sendium's own three files, however they were saved, and the environment over them."""

import json

import pytest

from harness import BIN, smpp, wait_until

CREDENTIALS = """\
credentials:
  - type: SMPP
    systemId: esme
    password: 0123
    accountId: shop
    allowedIps:
      - 127.0.0.1
  - type: HTTP
    systemId: web
    password: 1e3
"""

ROUTES = """\
[default]
MESSAGE:type:==:0
MESSAGE:type:==:10
MESSAGE:type:==:11
MESSAGE:type:==:14
MESSAGE:type:==:17
smppserver.smpp:type:==:18

[MESSAGE]
upstream::default:
"""

SERVER, CLIENT = "outSms.instance.smpp.", "outSms.instance.upstream."

QUICK_START = {
    SERVER: ["enable = true", "type = smppserver", "srv.host = 127.0.0.1",
             "srv.maxConnectionsPerIP = 4", "conf.maxConnectionsPerUser.default = 4"],
    CLIENT: ["enable = true", "type = smppclient", "host = 127.0.0.1", "username = gateway",
             "password = 007", "connections.transceivers = 1"],
}

OTHER_KEYS = {
    "": ["outSms.pause=false", "outSms.routing.debug=false", "message.trace.mode=necessary",
         "outSms.default.tps=0", "outSms.default.maxRetries=1"],
    SERVER: ["pause=false", "queue.name=in", "log.pdus=false", "log.pdus.exclude=21,2147483669",
             "srv.enabled=true", "srv.systemId=Sendium", "srv.bindTimeout=5000",
             "srv.maxInactivityTime=60", "srv.maxConnections=1000", "srv.tls.enabled=false",
             "srv.tls.port=0", "srv.tls.keystore.path=", "srv.proxy.enabled=false",
             "conf.maxRate.default=0", "conf.maxPending.default=1000",
             "conf.responseTout.default=30000", "conf.writeTimeout.default=30000",
             "ptrn.valid.receiver=[+]?[0-9]{10,20}", "forward.dlrs=true", "charset.gsm=GSM",
             "flag.reverseDlrSrcDst=true", "charset.latin1=ISO-8859-1", "charset.ucs2=UCS-2",
             "reassembling.timeoutMillis=30000", "filters.beforeInsertMessage="],
    CLIENT: ["suspend=false", "queue.honourPriorities=true", "ccat.8bit=true", "systemType=",
             "interfaceVersion=52", "addressRangeTon=", "ssl=false", "ssl.trustAll=false",
             "extra.hosts=", "backup.hosts=", "windowSize=100", "con.tout=10000",
             "request.tout=30000", "enquire.link.consecutiveErrors=1",
             "enquire.link.noTrafficOnly=false", "reconnect.interval.millis=60000",
             "reconnection.stability.threshold.millis=5000", "suspension.stopMessages.ms=-1",
             "src.addr.ton=2", "esm.class=", "priority=MESSAGE:priority",
             "msgType.dcs.map=0_0,11_8,10_4", "dcs.charset.ext=",
             "dcs.charset.map=0_GSM,1_GSM,3_ISO-8859-1,8_UCS-2,4_HEX", "status.retry.worker=20,88",
             "status.default=RETRY_WORKER", "fail.action.worker.type=RE_ENQUEUE_WORKER",
             "msg.id.type=0", "forward.mo.url=", "forward.mo.format=JSON"],
}

KEYS_WITHOUT_EFFECT = {
    "": ["quarkus.http.port=8080", "quarkus.log.level=INFO", "outSms.default.threadCount=2",
         'quarkus.log.category."gr".level=DEBUG', "quarkus.datasource.dlr.jdbc.max-size=10"],
    SERVER: ["srv.jmx.enabled=false", "srv.defaultWindowSize=10", "conf.sleepWindow=10",
             "stats.period=60", "registered.tlvs.submit=vendor_1400"],
    CLIENT: ["threadCount=4", "alert.maxQueueSize=100", "kpi.enabled=false", "charmapper=none",
             "connection.healthcheck=true", "suspension.policy=RETRY_ROUTER",
             "filters.afterDoMessageSuccess=audit.log"],
}


def lines(groups):
    return [prefix + line for prefix, group in groups.items() for line in group]


@pytest.fixture
def files(gateway, smsc):
    """The texts by file name. Our own ports and paths are in the environment."""
    gateway.env = {key.upper().replace(".", "_").replace("-", "_"): value
                   for key, value in gateway.settings.items() if key.startswith("sendium.")}
    properties = [*lines(QUICK_START), f"{SERVER}srv.port = {gateway.smpp_port}",
                  f"{CLIENT}port = {smsc.port}"]
    return {"smsg.properties": "".join(f"{line}\n" for line in properties),
            "credentials.yml": CREDENTIALS, "routingTable.conf": ROUTES}


def save(gateway, files):
    gateway.conf.mkdir(exist_ok=True)
    for name, text in files.items():
        (gateway.conf / name).write_bytes(text.encode())


def run(gateway):
    command = [BIN / "sendium", "run", "-c", gateway.conf]
    process = gateway.sandbox.spawn("run", command, gateway.env)
    process.wait_for_log("all services are running")
    gateway.wait_ready()
    return process


def send_both_ways(gateway, smsc, callbacks):
    sent = gateway.send({"dlr-url": callbacks.url()}, password="1e3", text="by HTTP")
    assert callbacks.wait_for(1)[0].query == {"id": sent, "status": "1"}
    client = gateway.bind(login={"systemId": "esme", "password": "0123"})
    sent = client.submit("by SMPP", registered_delivery=1).message_id
    receipt = client.wait_for_delivered(1)[0].text
    assert f"id:{sent} " in receipt and "stat:DELIVRD" in receipt
    assert smsc.texts() == {"by HTTP": 1, "by SMPP": 1}
    assert smsc.received(smpp.BIND_TRANSCEIVER)[0].body.startswith(b"gateway\x00007\x00")


def test_its_directory_runs_and_each_key_without_effect_gets_one_warning(
        gateway, smsc, callbacks, files):
    other, idle = lines(OTHER_KEYS), lines(KEYS_WITHOUT_EFFECT)
    files["smsg.properties"] += "\n".join(other + idle)
    save(gateway, files)

    process = run(gateway)
    send_both_ways(gateway, smsc, callbacks)

    assert process.stop() == 0
    warnings = {line: process.log().count(f" {line.partition('=')[0]} has no effect")
                for line in other + idle}
    assert {line: warnings[line] for line in idle} == dict.fromkeys(idle, 1)
    assert max(warnings.values()) == 1
    assert "use sendium.http.port" in process.log()


SAVED = {
    "crlf": lambda text: text.replace("\n", "\r\n"),
    "bom": lambda text: "\ufeff" + text,
    "tabs": lambda text: text.replace(" = ", "\t=\t").replace(": ", ":\t").replace("  ", "\t"),
    "trailing-blanks": lambda text: text.replace("\n", " \t\n"),
    "no-last-newline": lambda text: text.rstrip("\n"),
}


@pytest.mark.parametrize("habit", SAVED)
def test_files_mean_the_same_however_they_were_saved(gateway, files, habit):
    def meaning():
        route = gateway.command("route", "--json", "--to", "30", "--server", "smpp",
                                "--login", "esme")
        return gateway.command("check").stdout, json.loads(route.stdout)
    files["routingTable.conf"] = ROUTES.replace("upstream::default:",
                                                "upstream:owner_id:equals:shop")
    save(gateway, files)
    clean = meaning()
    assert "1 HTTP, 1 SMPP" in clean[0] and clean[1]["verdict"] == "routed"
    save(gateway, {name: SAVED[habit](text) for name, text in files.items()})
    assert meaning() == clean


def test_moved_files_saved_with_every_habit_keep_their_passwords(gateway, smsc, callbacks, files):
    for name, kind in [("smsg.properties", "PROPERTIES"), ("credentials.yml", "CREDENTIALS"),
                       ("routingTable.conf", "ROUTING")]:
        text = files[name]
        for habit in ("no-last-newline", "tabs", "trailing-blanks", "crlf", "bom"):
            text = SAVED[habit](text)
        path = gateway.env[f"SMSG_{kind}_FILE_PATH"] = gateway.sandbox.directory / kind
        path.write_bytes(text.encode())
    run(gateway)
    send_both_ways(gateway, smsc, callbacks)


def test_the_environment_overrides_keys_and_creates_a_provider(gateway, new_smsc):
    other = new_smsc()
    gateway.routes = ["upstream::default:", "spare::default:"]
    gateway.env = {"OUTSMS_INSTANCE_UPSTREAM_ENABLE": "false", **{
        f"OUTSMS_INSTANCE_SPARE_{key}": value for key, value in
        {"TYPE": "smppclient", "ENABLE": "true", "HOST": "127.0.0.1", "PORT": other.port}.items()}}
    gateway.start().send(text="hello")
    assert other.wait_for(1)[0].text == "hello"


def test_a_reload_names_the_settings_that_need_a_restart(gateway):
    gateway.start("stage-store")
    gateway.settings |= {"sendium.sms.max-age": "1h", "sendium.callbacks.timeout": "1s"}
    gateway.reload()
    wait_until(lambda: "configuration reloaded" in gateway.log("stage-store"), "the reload")
    assert {line.split(" has changed")[0].split()[-1]
            for line in gateway.log("stage-store").splitlines()
            if "read only at start" in line} == {"sendium.sms.max-age"}
