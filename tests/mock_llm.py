"""An OpenAI-compatible endpoint on loopback, whose model goes by cue words and whose faults can be chosen."""

import json
import math
import re
import threading
import time
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import yaml

CUES = {"founded": "founded", "started": "founded", "joined": "works_for"}
LABELS = {"founded": "{subject} set up {object}.", "works_for": "{subject} is employed.", "no_relation": None}


@dataclass
class Response:
    body: object
    status: int = 200
    headers: dict = field(default_factory=dict)


def completion(content, *, finish_reason="stop", refusal=None, logprobs=None):
    """A response as the API reference describes one."""
    message = {"role": "assistant", "content": content, "refusal": refusal}
    choice = {"index": 0, "message": message, "finish_reason": finish_reason, "logprobs": logprobs}
    return Response({"id": "chat-1", "object": "chat.completion", "created": 1, "model": "mock", "choices": [choice]})


def error(status, message="Something went wrong.", code=None, **headers):
    body = {"error": {"message": message, "type": "error", "param": None, "code": code}}
    return Response(body, status, {name.replace("_", "-"): value for name, value in headers.items()})


def token(text, chance=1.0, **rivals):
    def entry(text, chance):
        return {"token": text, "logprob": math.log(chance), "bytes": list(text.encode())}

    return entry(text, chance) | {"top_logprobs": [entry(*pair) for pair in ({text: chance} | rivals).items()]}


def text_of(request):
    return request["messages"][-1]["content"].rpartition("Text: ")[2]


def answer(request, label, evidence, *, sure=None):
    """A well-formed reply, with log-probabilities if it is `sure` to some degree and they were asked for."""
    parts = ['{"label": "', label, f'", "evidence": {json.dumps(evidence)}}}']
    labels = request["response_format"]["json_schema"]["schema"]["properties"]["label"]["enum"]
    if sure is None or not request.get("logprobs"):
        return completion("".join(parts))
    rivals = {other: (1 - sure) / (len(labels) - 1) for other in labels if other != label}
    tokens = [token(parts[0]), token(label, sure, **rivals), token(parts[2])]
    return completion("".join(parts), logprobs={"content": tokens, "refusal": None})


def by_cues(cues=CUES, *, otherwise="no_relation", sure=None):
    """A model that goes by the last cue in the text, and quotes it."""

    def respond(request):
        found = [word for word in re.findall(r"\w+", text_of(request)) if word in cues][-1:]
        return answer(request, cues[found[0]] if found else otherwise, found, sure=sure)

    return respond


class MockLlm(ThreadingHTTPServer):
    request_queue_size = 64

    def __init__(self, respond, latency=0.0):
        super().__init__(("127.0.0.1", 0), _Handler)
        self.respond, self.latency = respond, latency
        self.url = f"http://127.0.0.1:{self.server_port}/v1"
        self.requests, self.headers, self.lock = [], [], threading.Lock()
        self.busy = self.busiest = 0

    def file(self, path, **settings):
        """Write a model file for this endpoint, with its cache beside it."""
        given = {"kind": "llm", "url": self.url, "model": "mock", "cache": "replies", "labels": LABELS} | settings
        path.write_text(yaml.safe_dump(given, sort_keys=False))
        return path


class _Handler(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"
    disable_nagle_algorithm = True

    def do_POST(self):
        request, server = json.loads(self.rfile.read(int(self.headers["content-length"]))), self.server
        with server.lock:
            server.requests.append(request)
            server.headers.append({name.lower(): value for name, value in self.headers.items()})
            server.busy += 1
            server.busiest = max(server.busiest, server.busy)
        if server.latency:
            time.sleep(server.latency)
        response = server.respond(request) if self.path == "/v1/chat/completions" else error(404, "No such route.")
        with server.lock:
            server.busy -= 1
        body = response.body if isinstance(response.body, bytes) else json.dumps(response.body).encode()
        # The client may have stopped waiting.
        with suppress(ConnectionError):
            self.send_response(response.status)
            for pair in ({"content-type": "application/json", "content-length": len(body)} | response.headers).items():
                self.send_header(*pair)
            self.end_headers()
            self.wfile.write(body)

    def log_message(self, *_):
        pass


@contextmanager
def mock_llm(respond=None, *, latency=0.0):
    with MockLlm(respond or by_cues(), latency) as server:
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        try:
            yield server
        finally:
            server.shutdown()
