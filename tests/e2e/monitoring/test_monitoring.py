"""The metrics, and the alerts, the dashboard and the pages that are built on them."""

import json
import os
import re
import resource
import subprocess

import pytest

from harness import REPOSITORY, SERVICES, request, wait_until
from harness.storage import FULLY_DURABLE, wait_for_depths, wait_until_settled
from monitoring.prometheus import SHIPPED, Prometheus, shipped

STORE = "stage-store"
RULES = [rule for group in shipped("alerts.yml")["groups"] for rule in group["rules"]]
ALERTS = {rule["alert"] for rule in RULES}
PANELS = json.loads((REPOSITORY / "deploy/grafana/sendium.json").read_text())["panels"]


def page(name):
    return (REPOSITORY / "docs" / name).read_text()


def scrape(gateway, service):
    return request(gateway.admin_ports[service], "/q/metrics").text


def send_with_receipt(gateway, callbacks):
    gateway.send({"dlr-url": callbacks.url()})
    callbacks.wait_for(1)
    wait_until_settled(gateway)


def test_the_configuration_finds_each_service_on_its_default_port(sandbox):
    result = sandbox.run("promtool", "check", "config", SHIPPED / "prometheus.yml")
    assert result.returncode == 0, result.stdout + result.stderr

    ports = dict(re.findall(r"`sendium\.([\w-]+)\.admin\.port` \| `(\d+)`", page("settings.md")))
    assert {job["job_name"]: [(found["names"], found["port"]) for found in job["dns_sd_configs"]]
            for job in shipped("prometheus.yml")["scrape_configs"]} == {
        f"sendium-{service}": [([service], int(ports[service]))] for service in SERVICES}


def test_each_alert_is_shown_firing_and_staying_quiet(sandbox):
    result = sandbox.run("promtool", "test", "rules", SHIPPED / "alerts.test.yml")
    assert result.returncode == 0, result.stdout + result.stderr

    assert {(case["alertname"], "exp_alerts" in case)
            for test in shipped("alerts.test.yml")["tests"] for case in test["alert_rule_test"]
            } == {(alert, firing) for alert in ALERTS for firing in (False, True)}


def test_each_alert_is_listed_and_has_a_runbook():
    assert set(re.findall(r"^\| \[(Sendium\w+)\]\S+ \| (\w+) \|", page("monitoring.md"), re.M)) == {
        (rule["alert"], rule["labels"]["severity"]) for rule in RULES}
    assert set(re.findall(r"^### (Sendium\w+)$", page("troubleshooting.md"), re.M)) == ALERTS


@pytest.mark.parametrize("profile", ["memory/memory/memory", *FULLY_DURABLE])
def test_promtool_finds_no_fault_in_the_metrics(durable, callbacks):
    send_with_receipt(durable.start(), callbacks)
    for service in SERVICES:
        result = subprocess.run(["promtool", "check", "metrics"], input=scrape(durable, service),
                                capture_output=True, text=True)
        assert (result.returncode, result.stdout + result.stderr) == (0, "")


def documented_metrics(heading):
    section = page("monitoring.md").partition(f"\n### {heading}\n")[2].partition("\n#")[0]
    return {(name, kind, frozenset(re.findall(r"\w+", labels))) for name, labels, kind
            in re.findall(r"^\| `(\w+)(\{.*?\})?` \| (\w+) \|", section, re.M)}


def served_metrics(gateway, service):
    labels = {name: frozenset(has) for name, has, _ in gateway.metrics(service)}
    return {(name, kind, labels[f"{name}_count" if kind == "histogram" else name])
            for name, kind in re.findall(r"^# TYPE (\w+) (\w+)$", scrape(gateway, service), re.M)}


def test_the_page_lists_every_metric_with_its_type_and_labels(gateway, callbacks):
    send_with_receipt(gateway.use_profile("file/file/file").start(), callbacks)
    for service in SERVICES:
        assert served_metrics(gateway, service) == (
            documented_metrics("Every service") | documented_metrics(service.capitalize()))


def test_descriptors_and_disk_space_are_what_the_system_says(gateway):
    gateway.settings["sendium.storage.file.reserve"] = "3MiB"
    gateway.use_profile("file/file/file").start(STORE)
    pid = gateway[STORE].pid

    # The scrape's own connection is open while it is answered.
    wait_until(lambda: len(os.listdir(f"/proc/{pid}/fd")) + 1
               == gateway.metric(STORE, "sendium_process_open_fds"), "the counts to agree")
    assert (gateway.metric(STORE, "sendium_process_max_fds")
            == resource.prlimit(pid, resource.RLIMIT_NOFILE)[0])

    disk = os.statvfs(gateway.data)
    assert gateway.metric(STORE, "sendium_sms_storage_disk_free_bytes") == pytest.approx(
        disk.f_bavail * disk.f_frsize, rel=0.2)
    assert gateway.metric(STORE, "sendium_sms_storage_disk_reserve_bytes") == 3 << 20


def test_a_pause_shows_whether_a_command_or_the_configuration_made_it(gateway):
    def wait_for(paused):
        wait_until(lambda: gateway.metric("dispatcher", "sendium_provider_paused") == paused,
                   f"paused to be {paused}")
    gateway.start()
    for verb, paused in (("pause", 1), ("resume", 0)):
        assert gateway.command("provider", verb, "upstream").returncode == 0
        wait_for(paused)
    gateway.set_instance("upstream", {"pause": True})
    gateway.reload()
    wait_for(1)


def test_an_outage_shows_as_unready_and_not_as_an_empty_store(gateway, own_postgres):
    gateway.use_profile("postgresql/postgresql/postgresql", own_postgres).start(STORE, "ingress")
    assert gateway.metric("ingress", "sendium_ready") == 1
    assert gateway.metric(STORE, "sendium_dlr_records") == 0

    own_postgres.server.stop(immediately=True)
    wait_until(lambda: gateway.metric("ingress", "sendium_ready") == 0, "ingress to be unready")
    for name in ("sendium_ready", "sendium_sms_storage_up"):
        assert gateway.metric(STORE, name) == 0
    for name in ("sendium_dlr_records", "sendium_sms_unroutable", "sendium_sms_stage_depth"):
        assert gateway.metric(STORE, name) is None


def assert_names_exist(prometheus, expression, template):
    """Each selector finds series, which have every label that the expression or template names."""
    selectors = re.findall(r"\b(?:sendium_\w+|ALERTS)(?:\{.*?\})?", expression)
    assert selectors, expression
    present = set()
    for selector in selectors:
        series = prometheus.query(selector)
        assert series, f"there is no {selector}"
        present.update(*series)
        # A value that is excluded, or is one of several, could be misspelt and still find series.
        name = selector.partition("{")[0]
        for label, values in re.findall(r'(\w+)(?:!=|=~)"(.*?)"', selector):
            for value in values.split("|"):
                assert prometheus.query(f'{name}{{{label}=~"{value}"}}'), f"{selector}: {value}"
    grouped = re.findall(r"\b(?:by|without|on|ignoring) \((.*?)\)", expression)
    named = re.findall(r"\w+", " ".join(grouped)) + re.findall(r"\$labels\.(\w+)", template)
    assert set(named) <= present, expression


def assert_dashboard_has_data(prometheus):
    targets = [target for panel in PANELS if panel["type"] != "row" for target in panel["targets"]]
    assert targets
    for target in targets:
        expression = target["expr"].replace("$__rate_interval", "1m")
        series = wait_until(lambda: prometheus.query(expression), f"data for {expression}")
        assert set(re.findall(r"\{\{(\w+)\}\}", target.get("legendFormat", ""))) <= set(series[0])
        assert_names_exist(prometheus, expression, "")


def damage_a_message(gateway):
    """Leaves a damaged message in the store, to be found once there is a dispatcher."""
    gateway.start(STORE, "ingress", "router")
    gateway.send(text="victim")
    wait_for_depths(gateway, 1, 0, 1)
    gateway.stop()
    path = gateway.data / "sendium.db"
    path.write_bytes(path.read_bytes().replace(b"victim", b"viktim"))


def test_prometheus_scrapes_all_four_and_real_faults_raise_their_alerts(gateway, smsc, callbacks):
    """One test, because Prometheus takes many seconds to begin at the shipped intervals."""
    gateway.settings["sendium.storage.file.reserve"] = "1MiB"
    damage_a_message(gateway.use_profile("file/file/file"))
    send_with_receipt(gateway.start(), callbacks)
    prometheus = Prometheus(gateway)

    def wait_for_alerts(**expected):
        wait_until(lambda: prometheus.alerts() == expected,
                   lambda: f"{expected}, not {prometheus.alerts()}")

    wait_until(lambda: {series["job"] for series in prometheus.query("up == 1")}
               == {f"sendium-{service}" for service in SERVICES}, "a scrape of each service")
    wait_for_alerts(SendiumRecordsQuarantined="firing")

    smsc.close()
    gateway.routes = ["this is no rule"]
    gateway.reload()
    wait_for_alerts(SendiumRecordsQuarantined="firing", SendiumReloadFailed="firing",
                    SendiumProviderUnbound="pending")

    assert {rule["name"]: rule["health"] for rule in prometheus.rules()} == dict.fromkeys(
        ALERTS, "ok")
    for rule in RULES:
        assert_names_exist(prometheus, rule["expr"], rule["annotations"]["summary"])
    assert_dashboard_has_data(prometheus)
