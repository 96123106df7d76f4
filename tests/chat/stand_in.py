"""A stand-in for an OpenAI-compatible server, and the ways in which a model may answer."""

import json
import threading
from contextlib import contextmanager
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer


def shown(body):
    return json.loads(body["messages"][-1]["content"])


def asked(body):
    return [term if isinstance(term, str) else term["name"] for term in shown(body)["terms"]]


def completion(text, finish_reason="stop"):
    choice = {"finish_reason": finish_reason, "message": {"role": "assistant", "content": text}}
    return {"choices": [choice], "usage": {"prompt_tokens": 100, "completion_tokens": 10}}


def families(parents, synonyms=()):
    found = [{"parent": parent, "children": [child]} for child, parent in parents.items()]
    return json.dumps({"families": found, "synonyms": list(synonyms)})


def knowing(parents, synonyms=()):
    """A model that gives these parents, by child."""
    return lambda body: completion(families({t: parents.get(t) for t in asked(body)}, synonyms))


def answer_file(requests, answers, model):
    lines = [json.loads(line) for line in requests.read_text("utf-8").splitlines()]
    with answers.open("w", encoding="utf-8") as file:
        for line in lines:
            response = {"status_code": 200, "body": model(line["body"])}
            print(json.dumps({"custom_id": line["custom_id"], "response": response}), file=file)
    return lines


class _Handler(BaseHTTPRequestHandler):
    def do_POST(self):
        body = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        self.server.bodies.append(body)
        self.server.keys.append(self.headers["Authorization"])
        found = self.server.model(body)
        status, payload, headers = found if isinstance(found, tuple) else (200, found, {})
        data = json.dumps(payload).encode()
        self.send_response(status)
        for name, value in {"Content-Length": len(data), **headers}.items():
            self.send_header(name, str(value))
        self.end_headers()
        self.wfile.write(data)

    def log_message(self, *_):
        pass


@contextmanager
def serving():
    """Its `model` turns a request's body into a completion, or into (status, body, headers)."""
    with ThreadingHTTPServer(("127.0.0.1", 0), _Handler) as server:
        server.bodies, server.keys = [], []
        server.url = f"http://127.0.0.1:{server.server_port}/v1"
        server.handle_error = lambda *_: None
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        try:
            yield server
        finally:
            server.shutdown()
