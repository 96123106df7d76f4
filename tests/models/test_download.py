"""Downloads, from a hub of our own on loopback. huggingface_hub reads its address on import."""

import hashlib
import json
import os
import subprocess
import sys
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import unquote, urlsplit

import pytest

COMMIT = "a" * 40
SMALL = {"config.json": "{}", "tokenizer.json": "{}"}
SHARDS = [f"model.safetensors-0000{n}-of-00002.safetensors" for n in (1, 2)]
BINS = ["weights-1.bin", "weights-2.bin"]


def sharded(index, shards):
    return {index: json.dumps({"weight_map": dict(enumerate(shards))})} | dict.fromkeys(shards, "w")


REPOSITORIES = {
    "shards": SMALL | sharded("model.safetensors.index.json", SHARDS) | {"pytorch_model.bin": "w"},
    "bins": SMALL | sharded("pytorch_model.bin.index.json", BINS),
    "both": SMALL | {"model.safetensors": "w", "pytorch_model.bin": "w", "onnx/config.json": "{}"},
    "bin": SMALL | {"pytorch_model.bin": "w"},
}
SCRIPT = """
import json, sys
from nsc.models.download import Model, NSCError, locate
from nsc.models.sentences import sentence_model
from nsc.options.run import Options

def attempt(name):
    try:
        if name == "sentences":
            return sentence_model(Options()).name
        return sorted(file.name for file in locate(Model(f"us/{name}")).iterdir())
    except NSCError as error:
        return str(error)

print(json.dumps({name: attempt(name) for name in sys.argv[1:]}))
"""


class Hub(BaseHTTPRequestHandler):
    """Like some mirrors, it lists no tree. A repository named by a number gives that status."""

    def do_GET(self):
        path = unquote(urlsplit(self.path).path).removeprefix("/api/models")
        _, _, name, action, *rest = f"{path}/".split("/")
        files, status, body = REPOSITORIES.get(name), 200, ""
        if files is None:
            status = int(name) if name.isdecimal() else 403
        elif action == "resolve":
            body = files[rest[1]]
        elif action == "tree":
            status = 404
        else:
            siblings = [{"rfilename": file} for file in files]
            body = json.dumps({"id": name, "sha": COMMIT, "siblings": siblings})
        self.send_response(status)
        self.send_header("X-Repo-Commit", COMMIT)
        self.send_header("ETag", hashlib.sha1(body.encode()).hexdigest())
        self.send_header("Content-Length", str(len(body)))
        self.end_headers()
        if self.command == "GET":
            self.wfile.write(body.encode())

    def do_HEAD(self):
        self.do_GET()

    def log_message(self, *_):
        pass


@pytest.fixture(scope="module")
def attempts(tmp_path_factory):
    """Each name's files or error: online, and then offline with the same cache."""
    with ThreadingHTTPServer(("127.0.0.1", 0), Hub) as server:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        environment = {k: v for k, v in os.environ.items() if not k.startswith("HF_")} | {
            "HF_ENDPOINT": f"http://127.0.0.1:{server.server_port}",
            "HF_HOME": str(tmp_path_factory.mktemp("hub")),
            "NO_PROXY": "127.0.0.1",
        }
        command = [sys.executable, "-c", SCRIPT, *REPOSITORIES, "403", "429", "503", "sentences"]
        found = [
            json.loads(subprocess.check_output(command, env=environment | {"HF_HUB_OFFLINE": flag}))
            for flag in "01"
        ]
        server.shutdown()
    return found


@pytest.mark.parametrize(
    ("name", "weights"),
    [
        ("shards", ["model.safetensors.index.json", *SHARDS]),
        ("bins", ["pytorch_model.bin.index.json", *BINS]),
        ("both", ["model.safetensors"]),
        ("bin", ["pytorch_model.bin"]),
    ],
)
def test_one_copy_of_the_weights_is_fetched_and_then_found_offline(attempts, name, weights):
    online, offline = attempts
    assert online[name] == offline[name] == sorted([*SMALL, *weights])


@pytest.mark.parametrize(
    ("status", "cause"), [("403", "refused access"), ("429", "rate"), ("503", "has a fault")]
)
def test_the_hubs_refusal_is_named(attempts, status, cause):
    message = attempts[0][status]
    assert cause in message and f"({status})" in message
    assert "connection" not in message and "\n" not in message


def test_a_missing_sentence_encoder_is_not_blamed_on_the_users_model(attempts):
    online, offline = (found["sentences"] for found in attempts)
    assert "refused access" in online and "HF_HUB_OFFLINE" in offline
    for message in (online, offline):
        assert "the sentence encoder" in message and "model.name" not in message
