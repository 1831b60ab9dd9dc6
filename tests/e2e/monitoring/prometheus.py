"""A real Prometheus, on the shipped configuration with only the addresses replaced."""

import shutil
from urllib.parse import urlencode

import yaml

from harness.sandbox import REPOSITORY
from harness.waiting import wait_until
from harness.web import HOST, is_listening, request

SHIPPED = REPOSITORY / "deploy/prometheus"


def shipped(name):
    return yaml.safe_load((SHIPPED / name).read_text())


class Prometheus:
    def __init__(self, gateway):
        sandbox = gateway.sandbox
        directory = shutil.copytree(SHIPPED, sandbox.directory / "prometheus")
        configuration = shipped("prometheus.yml")
        for job in configuration["scrape_configs"]:
            [discovery] = job.pop("dns_sd_configs")
            job["static_configs"] = [{"targets": [
                f"{HOST}:{gateway.admin_ports[service]}" for service in discovery["names"]]}]
        (directory / "prometheus.yml").write_text(yaml.safe_dump(configuration))

        self.port = sandbox.port()
        sandbox.spawn("prometheus", [
            "prometheus", f"--config.file={directory}/prometheus.yml",
            f"--storage.tsdb.path={directory}/data", f"--web.listen-address={HOST}:{self.port}"])
        wait_until(lambda: is_listening(self.port) and request(self.port, "/-/ready").status == 200,
                   "Prometheus to start")

    def _ask(self, endpoint, **parameters):
        response = request(self.port, f"/api/v1/{endpoint}?{urlencode(parameters)}")
        assert response.status == 200, f"{parameters}: {response.text}"
        return response.json()["data"]

    def query(self, expression):
        """The labels of each series in the result."""
        return [series["metric"] for series in self._ask("query", query=expression)["result"]]

    def rules(self):
        return [rule for group in self._ask("rules")["groups"] for rule in group["rules"]]

    def alerts(self):
        """The state of each alert that is pending or firing."""
        return {alert["labels"]["alertname"]: alert["state"]
                for alert in self._ask("alerts")["alerts"]}
