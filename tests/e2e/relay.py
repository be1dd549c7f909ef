"""A relay in front of the tests' Label Studio, which can spoil a chosen request."""

import threading
from contextlib import contextmanager
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import httpx


@contextmanager
def relay(target):
    """Set `server.spoil` to a function of the method, path and headers. It may change those, or return a status.

    `server.rewrite` is a function of the path and the answer, and returns the answer to give.
    """

    class Handler(BaseHTTPRequestHandler):
        def forward(self):
            body = self.rfile.read(int(self.headers.get("Content-Length") or 0))
            headers = {name: value for name, value in self.headers.items() if name.lower() != "host"}
            status = server.spoil(self.command, self.path, headers)
            answer = (
                httpx.Response(status, text="The gateway failed.")
                if status
                else client.request(self.command, self.path, content=body, headers=headers)
            )
            answer = server.rewrite(self.path, answer)
            self.send_response(answer.status_code)
            for name in answer.headers.keys() & {"content-type", "location", "retry-after"}:
                self.send_header(name, answer.headers[name])
            self.send_header("Content-Length", str(len(answer.content)))
            self.end_headers()
            self.wfile.write(answer.content)

        do_GET = do_POST = do_PATCH = do_DELETE = forward

        def log_message(self, *args):
            pass

    with httpx.Client(base_url=target, timeout=120) as client, ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        server.url, server.spoil = f"http://127.0.0.1:{server.server_port}", lambda *request: None
        server.rewrite = lambda path, answer: answer
        threading.Thread(target=server.serve_forever, daemon=True).start()
        yield server
        server.shutdown()
