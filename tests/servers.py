"""Real HTTP servers on loopback that stand in for hosted models.

with serve(lambda request: {"label": "positive"}) as server:
    Endpoint(server.url)(["good"])
    assert server.requests[0].json == {"text": "good"}
"""

import json
import math
import socket
import threading
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field
from email.message import Message
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from typing import Any


@dataclass
class Request:
    number: int  # from 1
    path: str
    headers: Message
    json: Any

    @property
    def prompt(self):
        return self.json["messages"][-1]["content"]


@dataclass
class Reply:
    """`body` is sent as JSON, unless it is bytes or an iterator of bytes."""

    body: Any = None
    status: int = 200
    headers: dict = field(default_factory=dict)


HTML = Reply(b"<html><body>One moment, please</body></html>", headers={"Content-Type": "text/html"})


@dataclass
class Server:
    url: str
    requests: list[Request]


@contextmanager
def serve(respond):
    """Answer each POST with `respond(request)`: a Reply, or any value to send as JSON."""
    requests, lock = [], threading.Lock()

    class Handler(BaseHTTPRequestHandler):
        protocol_version = "HTTP/1.1"
        disable_nagle_algorithm = True

        def handle(self):
            with suppress(ConnectionError):  # a client that gave up
                super().handle()

        def do_POST(self):
            body = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
            with lock:
                request = Request(len(requests) + 1, self.path, self.headers, body)
                requests.append(request)
            reply = respond(request)
            self.send(reply if isinstance(reply, Reply) else Reply(reply))

        def send(self, reply):
            if isinstance(reply.body, Iterator):
                chunks, framing = reply.body, {"Connection": "close"}
            else:
                content = reply.body if isinstance(reply.body, bytes) else json.dumps(reply.body).encode()
                chunks, framing = [content], {"Content-Length": len(content)}
            self.send_response(reply.status)
            for name, value in ({"Content-Type": "application/json"} | framing | reply.headers).items():
                self.send_header(name, str(value))
            self.end_headers()
            for chunk in chunks:
                self.wfile.write(chunk)

        def log_message(self, *arguments):
            pass

    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as httpd:
        threading.Thread(target=httpd.serve_forever, args=(0.005,), daemon=True).start()
        try:
            yield Server(f"http://127.0.0.1:{httpd.server_port}", requests)
        finally:
            httpd.shutdown()


@contextmanager
def dead_url():
    """The URL of a port that is held here and accepts no connection."""
    with socket.socket() as held:
        held.bind(("127.0.0.1", 0))
        yield f"http://127.0.0.1:{held.getsockname()[1]}"


def completion(content, steps=None, finish_reason="stop"):
    """A chat completion. Each step maps tokens to probabilities, the token that was written first."""
    tokens = [
        [{"token": token, "logprob": math.log(probability)} for token, probability in step.items()]
        for step in steps or []
    ]
    logprobs = {"content": [top[0] | {"top_logprobs": top} for top in tokens]} if steps else None
    message = {"role": "assistant", "content": content}
    return {"choices": [{"message": message, "logprobs": logprobs, "finish_reason": finish_reason}]}


def text_embeddings_inference(classify):
    """Its /predict route, which reads a list of two strings as one pair. `classify(*texts)` gives scores."""

    def ranking(texts):
        scores = classify(*texts)
        return [{"score": scores[name], "label": name} for name in sorted(scores, key=scores.get)[::-1]]

    def respond(request):
        inputs = request.json["inputs"]
        if isinstance(inputs, str):
            return ranking([inputs])
        if isinstance(inputs[0], list):
            return [ranking(texts) for texts in inputs]
        if len(inputs) > 2:
            return Reply(b"invalid length 3, expected a batch [[string], [string, string], ...]", 422)
        return ranking(inputs)

    return respond
