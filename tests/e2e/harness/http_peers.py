"""An HTTP client whose bytes a test writes itself."""

import http.client
import resource
import socket

from .waiting import TIMEOUT
from .web import HOST, Response

FORM = "application/x-www-form-urlencoded"


def head(target, method="GET", *headers):
    """Each of `headers` is a whole line."""
    return "\r\n".join([f"{method} {target} HTTP/1.1", "Host: test", *headers, "", ""]).encode()


def chunks(body, size):
    pieces = [body[at:at + size] for at in range(0, len(body), size)] + [b""]
    return b"".join(b"%x\r\n%s\r\n" % (len(piece), piece) for piece in pieces)


class RawHttp:
    def __init__(self, port, data=b"", source=HOST, receive_buffer=None):
        self.socket = socket.socket()
        self.socket.settimeout(TIMEOUT)
        self.socket.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
        if receive_buffer:
            self.socket.setsockopt(socket.SOL_SOCKET, socket.SO_RCVBUF, receive_buffer)
        if source != HOST:
            self.socket.bind((source, 0))
        self.socket.connect((HOST, port))
        self._input = None
        self.send(data)

    def send(self, data):
        """A server that has refused may hang up before all is sent."""
        try:
            self.socket.sendall(data)
        except ConnectionError:
            return False
        return True

    def answer(self):
        """The next Response, or None if the server has hung up."""
        self._input = self._input or self.socket.makefile("rb")
        try:
            line = self._input.readline()
        except ConnectionResetError:
            return None
        if not line:
            return None
        headers = http.client.parse_headers(self._input)
        return Response(int(line.split()[1]), headers,
                        self._input.read(int(headers["Content-Length"])))

    def rest(self):
        """What follows the answers so far, once the server has hung up."""
        try:
            return self._input.read()
        except ConnectionResetError:
            return b""

    def close(self):
        if self._input:
            self._input.close()
        self.socket.close()


def crowd(sandbox, count, port, data=b"", **options):
    """So many clients, each of which has sent `data`."""
    most = resource.getrlimit(resource.RLIMIT_NOFILE)[1]
    resource.setrlimit(resource.RLIMIT_NOFILE, (most, most))
    return [sandbox.own(RawHttp(port, data, **options)) for _ in range(count)]
