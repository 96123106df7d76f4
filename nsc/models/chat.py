"""Chat completions, from an OpenAI-compatible server or through files in the Batch format."""

import json
import os
import threading
from collections.abc import Callable, Mapping
from multiprocessing.pool import ThreadPool
from pathlib import Path
from typing import Any, NamedTuple

from nsc.errors import NSCError
from nsc.files import write_text
from nsc.options.chat import Chat
from nsc.options.credentials import MASK

Body = dict[str, Any]

_ATTEMPTS, _LONGEST_WAIT = 6, 120
_BUSY = (408, 429, 500, 502, 503, 504)


class Reply(NamedTuple):
    text: str = ""
    cut_off: bool = False
    prompt_tokens: int = 0
    completion_tokens: int = 0


def reply_in(completion: Any) -> Reply | None:
    """None for anything that is no chat completion."""
    try:
        choice, usage = completion["choices"][0], completion.get("usage") or {}
        counts = (int(usage.get(f"{side}_tokens") or 0) for side in ("prompt", "completion"))
        text = str(choice["message"].get("content") or "")
        return Reply(text, choice.get("finish_reason") == "length", *counts)
    except (LookupError, TypeError, ValueError, AttributeError):
        return None


def write_requests(path: Path, bodies: Mapping[str, Body]) -> None:
    """A batch cannot try again, so it leaves out the settings that reasoning models refuse."""
    lines = (
        {"custom_id": id_, "method": "POST", "url": "/v1/chat/completions"}
        | {"body": _without(body, "temperature", "max_tokens")}
        for id_, body in bodies.items()
    )
    write_text(path, "".join(json.dumps(line, ensure_ascii=False) + "\n" for line in lines))


def read_answers(path: Path) -> dict[str, Reply | None]:
    """By `custom_id`, with None for a request that failed. A damaged line is passed over."""
    try:
        lines = path.read_text("utf-8-sig").split("\n")
    except (OSError, UnicodeError) as error:
        reason = getattr(error, "strerror", "it is not UTF-8")
        raise NSCError(f"Cannot read chat.answers={path}: {reason}; check the file.") from error
    replies: dict[str, Reply | None] = {}
    for line in lines:
        try:
            record = json.loads(line)
            id_, response = str(record["custom_id"]), record.get("response") or {}
            replies[id_] = reply_in(response.get("body")) or replies.get(id_)
        except (LookupError, TypeError, ValueError, AttributeError, RecursionError):
            continue
    return replies


class Server:
    """It learns from the server's refusals which optional settings to leave out.

    Attributes:
        sent: the requests that were answered or are under way.
    """

    def __init__(self, chat: Chat) -> None:
        import openai

        self.chat, self.sent = chat, 0
        self._key = os.environ.get("OPENAI_API_KEY", "").strip()
        self._client = openai.OpenAI(
            base_url=chat.url,
            api_key=self._key or "none",
            timeout=chat.timeout,
            # The client's own retries would also repeat a request that hangs.
            max_retries=0,
            http_client=openai.DefaultHttpxClient(follow_redirects=False),
        )
        self._left_out: set[str] = set()
        self._stop, self._lock = threading.Event(), threading.Lock()

    def ask(self, bodies: Mapping[str, Body], keep: Callable[[str, Reply], None]) -> None:
        """`keep` gets each reply as it comes. After a failure, those under way are awaited."""

        def one(id_: str) -> None:
            try:
                if reply := self._reply(bodies[id_]):
                    keep(id_, reply)
            except Exception:
                self._stop.set()
                raise

        # Unlike an executor's, this pool's threads do not hold up the exit after Ctrl-C.
        with ThreadPool(self.chat.concurrency) as pool:
            try:
                pool.map(one, bodies, chunksize=1)
            except BaseException:
                self._stop.set()
                raise

    def _reply(self, whole: Body) -> Reply | None:
        with self._lock:
            if self._stop.is_set() or self.sent >= self.chat.max_requests:
                return None
            self.sent += 1
        limited, reply = "max_tokens" not in self._left_out, self._completed(whole)
        if reply and reply.cut_off and limited and not reply.text.partition("<think>")[0].strip():
            # The model thinks before it answers, and so needs more room.
            self._left_out.add("max_tokens")
            return self._reply(whole)
        return reply

    def _completed(self, whole: Body) -> Reply | None:
        import openai

        url, attempt = self.chat.url, 0
        while not self._stop.is_set():
            body, attempt = _without(whole, *self._left_out), attempt + 1
            try:
                raw = self._client.chat.completions.with_raw_response.create(**body)
                if reply := reply_in(json.loads(raw.text)):
                    return reply
                raise ValueError
            except openai.APITimeoutError:
                cause = (
                    f"gave no answer in {self.chat.timeout:g} s; check it, or raise chat.timeout"
                )
            except openai.APIConnectionError as error:
                cause = (
                    f"cannot be reached ({error.__cause__ or error}); start it, or check chat.url"
                )
            except openai.APIStatusError as error:
                status, said = error.status_code, error.response.text
                optional = [
                    k for k in ("max_tokens", "temperature", "response_format") if k in body
                ]
                named = [key for key in optional if key in said]
                if optional and (status in (400, 422) or (status == 500 and named)):
                    self._left_out.update(named or optional[:1])
                    continue
                wait = error.response.headers.get("retry-after", "")
                seconds = float(wait) if wait.replace(".", "", 1).isdecimal() else 2**attempt / 4
                if status in _BUSY and attempt < _ATTEMPTS and seconds <= _LONGEST_WAIT:
                    self._stop.wait(seconds)
                    continue
                fix = "try again later" if status in _BUSY else "check chat.url and chat.model"
                fix = "check OPENAI_API_KEY" if status in (401, 403) else fix
                said = " ".join(self._masked(said).split())[:200]
                cause = f"refused with status {status} ({said}); {fix}"
            except ValueError:
                cause = "sent no chat completion; check chat.url, which mostly ends in /v1"
            raise NSCError(self._masked(f"The chat server {url} {cause}. Answers so far are kept."))
        return None

    def _masked(self, text: str) -> str:
        return text.replace(self._key, MASK) if len(self._key) > len(MASK) else text


def _without(body: Body, *keys: str) -> Body:
    return {key: value for key, value in body.items() if key not in keys}
