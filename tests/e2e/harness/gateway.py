"""The product under test: its three files, and each service as a process of its own."""

import json
import re
import signal
from urllib.parse import urlencode

from . import smpp
from .sandbox import BIN
from .smpp_client import SmppClient
from .waiting import wait_until
from .web import HOST, is_listening, request

# In the order in which they stop.
SERVICES = ("ingress", "router", "dispatcher", "stage-store")

HTTP_LOGIN = {"type": "HTTP", "systemId": "web", "password": "web-secret"}
SMPP_LOGIN = {"type": "SMPP", "systemId": "esme", "password": "esme-pw"}


def property_text(value):
    return str(value).lower() if isinstance(value, bool) else str(value).replace("\\", "\\\\")


class Gateway:
    """Change `settings`, `routes` and `credentials` freely; start() and reload() write them."""

    def __init__(self, sandbox):
        self.sandbox = sandbox
        self.conf = sandbox.directory / "conf"
        self.data = sandbox.directory / "data"
        self.http_port = sandbox.port()
        self.smpp_port = sandbox.port()
        self.admin_ports = {service: sandbox.port() for service in SERVICES}
        self.processes = {}  # the latest of each service
        self.env = {}  # for every service and command
        self.wrappers = {}  # for a service, the command that it is started under
        self.credentials = [dict(HTTP_LOGIN), dict(SMPP_LOGIN)]
        self.routes = ["upstream::default:"]
        self.settings = {  # a value of None leaves the key out
            "sendium.storage.file.path": self.data,
            "sendium.http.port": self.http_port,
            **{f"sendium.{name}.admin.port": port for name, port in self.admin_ports.items()},
        }
        self.set_instance("smpp", {"enable": True, "type": "smppserver", "srv.host": HOST,
                                   "srv.port": self.smpp_port})

    def set_instance(self, name, settings):
        """Sets `outSms.instance.<name>.<key>` for each key. The SMPP server is named `smpp`."""
        self.settings |= {f"outSms.instance.{name}.{key}": value for key, value in settings.items()}

    def add_provider(self, name, smsc, settings=None):
        """`smsc` is anything with a `port`."""
        self.set_instance(name, {
            "enable": True, "type": "smppclient", "host": HOST, "port": smsc.port,
            "username": "gateway", "password": "smsc-pw", "reconnect.interval.millis": 100,
            **(settings or {})})

    def use_profile(self, profile, postgres=None, dlr=None):
        """`profile` is like "file/memory/file", and `dlr` is the backend of receipts, if another.

        `postgres` is the fixture of that name, which is needed if either names postgresql.
        """
        stages = ("pending", "router-queue", "routed-work")
        for stage, backend in zip(stages, profile.split("/"), strict=True):
            self.settings[f"sendium.sms.{stage}.backend"] = backend
        self.settings["sendium.dlr.backend"] = dlr
        self.settings |= postgres.settings if postgres else {}
        return self

    def write(self):
        self.write_file("smsg.properties", [
            f"{key}={property_text(value)}"
            for key, value in self.settings.items() if value is not None])
        self.write_file("credentials.yml", [
            "credentials:", *(f"- {json.dumps(login)}" for login in self.credentials)])
        self.write_file("routingTable.conf", self.routes)

    def write_file(self, name, lines):
        """Replaces the file in one step, if it differs: running services watch it."""
        self.conf.mkdir(exist_ok=True)
        path, draft = self.conf / name, self.sandbox.directory / "draft"
        content = "".join(f"{line}\n" for line in lines).encode()
        if not path.exists() or path.read_bytes() != content:
            draft.write_bytes(content)
            draft.replace(path)

    def spawn(self, service, env=None):
        """Starts one service on the files as they are, and returns its Process at once."""
        command = [*self.wrappers.get(service, ()), BIN / f"sendium-{service}", "-c", self.conf]
        self.processes[service] = self.sandbox.spawn(service, command, self.env | (env or {}))
        return self.processes[service]

    def start(self, *services, env=None, ready=True):
        """Starts these services, or all. Waits until they are ready, or else only listening."""
        services = services or SERVICES
        self.write()
        for service in reversed(services):
            self.spawn(service, env)
        for service in reversed(services):
            self._wait_for_start(service, ready)
        return self

    def _wait_for_start(self, service, ready):
        def started():
            assert self.processes[service].running, f"{service} ended while starting"
            return self.is_ready(service) if ready else is_listening(self.admin_ports[service])
        wait_until(started, f"{service} to start")

    def _running(self):
        return [name for name in SERVICES if name in self.processes and self[name].running]

    def __getitem__(self, service):
        return self.processes[service]

    def stop(self, *services):
        """SIGTERM to these services, or to all in order. Each must exit with 0."""
        for service in services or self._running():
            status = self[service].stop()
            assert status == 0, f"{service} stopped with status {status}"

    def kill(self, *services):
        for service in services or self._running():
            self[service].kill()

    def restart(self, *services, env=None, ready=True):
        self.stop(*services)
        self.start(*services, env=env, ready=ready)

    def reload(self):
        """Writes the files and sends SIGHUP. The caller waits for the effect."""
        self.write()
        for service in self._running():
            self[service].signal(signal.SIGHUP)

    def command(self, *arguments, env=None):
        """Runs `sendium ARGUMENTS -c CONF` to its end, on the files as they are."""
        return self.sandbox.run(BIN / "sendium", *arguments, "-c", self.conf,
                                env=self.env | (env or {}))

    def log(self, service):
        """What the latest process of this service has logged."""
        return self[service].log()

    def readiness(self, service):
        return request(self.admin_ports[service], "/q/health/ready")

    def is_ready(self, service):
        try:
            return self.readiness(service).status == 200
        except ConnectionError:
            return False

    def wait_ready(self, *services):
        for service in services or SERVICES:
            wait_until(lambda: self.is_ready(service), f"{service} to be ready")

    def metrics(self, service):
        """Every sample, as (name, labels, value)."""
        text = request(self.admin_ports[service], "/q/metrics").text
        return [(name, dict(re.findall(r'(\w+)="((?:[^"\\]|\\.)*)"', labels)), float(value))
                for name, labels, value in re.findall(r"^(\w+)(\{.*\})? (\S+)$", text, re.M)]

    def metric(self, service, name, **labels):
        """The sum of the samples that have these labels, or None if there is none."""
        values = [value for found, has, value in self.metrics(service)
                  if found == name and labels.items() <= has.items()]
        return sum(values) if values else None

    def webhook_calls(self, outcome):
        return self.metric("dispatcher", "sendium_webhook_calls_total", outcome=outcome)

    def sendsms_target(self, parameters=None, **more):
        """A valid /sendsms path and query, with these parameters changed. None removes one."""
        query = {"username": HTTP_LOGIN["systemId"], "password": HTTP_LOGIN["password"],
                 "from": "Sendium", "to": "306900000001", "text": "hello",
                 **(parameters or {}), **more}
        return "/sendsms?" + urlencode({k: v for k, v in query.items() if v is not None})

    def sendsms(self, parameters=None, **more):
        """`sendsms(text="hi")`, or `sendsms({"dlr-url": url, "from": "Bank"})`."""
        return request(self.http_port, self.sendsms_target(parameters, **more))

    def send(self, parameters=None, **more):
        """Like sendsms, but the message must be accepted. Returns its id."""
        response = self.sendsms(parameters, **more)
        assert response.status == 202, f"{response.status} {response.text}"
        return response.text.strip()

    def connect(self, **options):
        """An SMPP client that is connected and has not bound."""
        return self.sandbox.own(SmppClient(self.smpp_port, **options))

    def bind(self, command=smpp.BIND_TRANSCEIVER, login=SMPP_LOGIN, **options):
        """An SMPP client that is bound."""
        client = self.connect(**options)
        status = client.bind(login["systemId"], login["password"], command).status
        assert status == smpp.ESME_ROK, f"the bind was refused with {status:#x}"
        return client
