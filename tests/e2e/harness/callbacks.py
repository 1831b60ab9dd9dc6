"""An application's web server, for receipts and inbound messages."""

import http.server
import threading
from dataclasses import dataclass
from urllib.parse import parse_qsl, urlsplit

from .waiting import TIMEOUT, wait_for_items
from .web import HOST


@dataclass
class Callback:
    method: str
    target: str
    headers: dict
    body: bytes

    @property
    def path(self):
        return urlsplit(self.target).path

    @property
    def query(self):
        return dict(parse_qsl(urlsplit(self.target).query, keep_blank_values=True))


class Handler(http.server.BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"

    def do_GET(self):
        body = self.rfile.read(int(self.headers.get("Content-Length", 0)))
        callback = Callback(self.command, self.path, self.headers, body)
        status = self.server.status
        status = status(callback) if callable(status) else status
        self.server.requests.append(callback)
        self.send_response(status)
        for name, value in self.server.answer_headers.items():
            self.send_header(name, value)
        self.send_header("Content-Length", "0")
        self.end_headers()

    do_POST = do_GET

    def handle(self):
        try:
            super().handle()
        except ConnectionError:
            self.close_connection = True

    def log_message(self, *_):
        """Requests are recorded instead."""


class Callbacks(http.server.ThreadingHTTPServer):
    """Records `requests`, and answers with `status`: a number, or a function of the Callback."""

    request_queue_size = 1024

    def __init__(self, port, tls=None):
        """With `tls`, an SSLContext, it speaks HTTPS."""
        super().__init__((HOST, port), Handler)
        if tls:
            self.socket = tls.wrap_socket(self.socket, server_side=True)
        self.scheme = "https" if tls else "http"
        self.port = port
        self.status = 200
        self.answer_headers = {"Location": "/redirected"}
        self.requests = []
        threading.Thread(target=self.serve_forever, args=(0.05,), daemon=True).start()

    def url(self, target="/receipt?id=%s&status=%d", host=HOST):
        return f"{self.scheme}://{host}:{self.port}{target}"

    def wait_for(self, count, timeout=TIMEOUT):
        return wait_for_items(self.requests, count, "callbacks", timeout)

    def close(self):
        self.shutdown()
        self.server_close()
