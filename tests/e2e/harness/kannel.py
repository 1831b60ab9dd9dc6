"""Debian's Kannel: a bearerbox and an smsbox, all on loopback."""

from .sandbox import REPOSITORY
from .waiting import wait_until
from .web import is_listening, request


class KannelBoxes:
    """Runs `template`, a kannel.conf whose braces take `fields` and three ports of its own."""

    def __init__(self, sandbox, template, links, **fields):
        self.http_port, self._admin_port, smsbox_port = (sandbox.port() for _ in range(3))
        self.conf = sandbox.directory / "kannel.conf"
        self.conf.write_text(template.format(
            admin_port=self._admin_port, smsbox_port=smsbox_port, sendsms_port=self.http_port,
            **fields))

        self._bearerbox = sandbox.spawn("bearerbox", ["/usr/sbin/bearerbox", "-v", "1", self.conf])
        wait_until(lambda: is_listening(self._admin_port), "bearerbox to listen")
        wait_until(lambda: self.links_online() >= links, "Kannel to bind")
        wait_until(lambda: is_listening(smsbox_port), "bearerbox to await smsbox")
        self._smsbox = sandbox.spawn("smsbox", ["/usr/sbin/smsbox", "-v", "1", self.conf])
        self._smsbox.wait_for_log("Connected to bearerbox")

    def status(self):
        return request(self._admin_port, "/status.txt?password=admin-secret").text

    def links_online(self):
        return self.status().count("(online")

    def kill(self):
        self._smsbox.kill()
        self._bearerbox.kill()


class Kannel(KannelBoxes):
    """Bound to `smpp_port` as `system_id` once it is made. `link` adds lines to its smsc group."""

    def __init__(self, sandbox, smpp_port, system_id, password, link=""):
        template = REPOSITORY / "tests/e2e/compatibility/peers/kannel.conf"
        super().__init__(sandbox, template.read_text(), 1,
                         smpp_port=smpp_port, system_id=system_id, password=password, link=link)

    def is_bound(self):
        return self.links_online() > 0
