"""Putting a run's questions to a chat model, within its budget and never twice."""

import logging
from collections import Counter
from collections.abc import Sequence
from functools import cached_property
from pathlib import Path
from typing import Any, NamedTuple

from nsc.chat.questions import Question
from nsc.chat.votes import Exchange, Votes, tally
from nsc.clouds.cache import Cache, Entry
from nsc.errors import NSCError
from nsc.files import digest
from nsc.models.chat import Reply, Server, read_answers, write_requests
from nsc.options.chat import RequestsWritten
from nsc.options.run import Options
from nsc.progress import progress

logger = logging.getLogger(__name__)

_KIND = "chat"
# Where the budget is short, this share asks new terms, and the rest repeats to measure agreement.
_FIRST_ASKINGS = 0.8
_BYTES_A_TOKEN = 4
_LITTLE_TRUST = 0.5


class _Request(NamedTuple):
    question: Question
    asking: int
    asked: list[int]
    body: dict[str, Any]


def poll_for(options: Options) -> "Poll | None":
    if options.chat and not options.asks_chat:
        logger.warning("heuristic=%s takes no votes, so none are asked.", options.heuristic_name)
    return Poll(options) if options.asks_chat else None


class Poll:
    """A run's use of a chat model.

    A request's id names its question and its asking, and a reply names its terms. So a reply
    counts even if the ranker would now group the terms otherwise.
    """

    def __init__(self, options: Options) -> None:
        assert options.chat
        self.chat, self._cache = options.chat, Cache(options.cache_dir)
        self._alone = options.heuristic_name == "chat"
        self._budget, self._over_budget = self.chat.max_requests, False
        self._replies: list[Reply] = []
        self._polled: list[tuple[Question, Votes]] = []

    def ask(self, questions: Sequence[Question]) -> list[Votes]:
        planned = self._plan(questions)
        if self.chat.answers:
            self._take_answers(questions, planned)
        if pending := self._pending(questions, planned):
            self._send(pending)
        lacking = self._pending(questions, planned).values()
        for question in questions:
            exchanges = self._exchanges(question)
            self._replies += [exchange.reply for exchange in exchanges]
            exchanges += [
                Exchange(r.asking, r.asked, Reply()) for r in lacking if r.question is question
            ]
            self._polled.append((question, tally(question, exchanges)))
        if planned and not questions[0].naming:
            logger.info("Trust in %s: %.0f%%.", self.chat.model, 100 * self._totals()[2])
        return [votes for _, votes in self._polled[len(self._polled) - len(questions) :]]

    @property
    def provenance(self) -> dict[str, str]:
        """The answers that the result rests on, whether they were cached or not."""
        kept, dropped, trust = self._totals()
        return {
            "chat_model": self.chat.model,
            "chat_requests": str(len(self._replies)),
            "chat_prompt_tokens": str(sum(reply.prompt_tokens for reply in self._replies)),
            "chat_completion_tokens": str(sum(reply.completion_tokens for reply in self._replies)),
            "chat_dropped": f"{dropped.total() / max(kept + dropped.total(), 1):.3f}",
            "chat_trust": f"{trust:.3f}",
        }

    def notes(self) -> list[str]:
        """What the user should know before quoting the result."""
        kept, dropped, trust = self._totals()
        notes, model = [], self.chat.model
        if dropped:
            causes = ", ".join(f"{count:,} {cause}" for cause, count in dropped.most_common())
            total = kept + dropped.total()
            notes.append(f"Dropped {dropped.total():,} of {model}'s {total:,} answers: {causes}.")
        if (kept or dropped) and trust < _LITTLE_TRUST and not self._alone:
            effect = "its votes count for little" if trust else "the result is the ranker's own"
            notes.append(f"The run trusted {model} little ({trust:.0%}), so {effect}.")
        if self._over_budget:
            notes.append(
                f"chat.max_requests={self.chat.max_requests} was too few to ask each term "
                f"{self.chat.votes} times, so the least sure terms came first."
            )
        return notes

    def _totals(self) -> tuple[int, Counter[str], float]:
        polled = [votes for _, votes in self._polled]
        judged = [(len(q.chances), votes.trust) for q, votes in self._polled if not q.naming]
        trust = sum(n * trust for n, trust in judged) / max(sum(n for n, _ in judged), 1)
        return sum(v.kept for v in polled), sum((v.dropped for v in polled), Counter()), trust

    def _plan(self, questions: Sequence[Question]) -> dict[str, _Request]:
        """The requests by id. They do not depend on the cache, so a repeat asks nothing new."""
        naming = any(question.naming for question in questions)
        askings, budget = 1 if naming else self.chat.votes, self._budget
        budget = -(-budget // (self.chat.votes + 1)) if naming else budget
        first = budget if askings == 1 else round(budget * _FIRST_ASKINGS)
        # Where each of several lists is one request, all of them come before any repeat.
        groups = [(q, group) for q in questions for group in q.groups(max(first, 1))]
        wanted = [(asking, q, group) for asking in range(askings) for q, group in groups]
        planned = dict(self._request(q, asking, group) for asking, q, group in wanted[:budget])
        left_out = sum(len(q.chances) for q in questions) > sum(len(group) for _, group in groups)
        self._over_budget |= not naming and (left_out or len(wanted) > budget)
        self._budget -= len(planned)
        return planned

    def _request(self, question: Question, asking: int, group: list[int]) -> tuple[str, _Request]:
        asked, body = question.request(group, asking)
        request = _Request(question, asking, asked, {"model": self.chat.model, **body})
        return f"{question.id}-{asking}-{digest(body)[:12]}", request

    def _pending(
        self, questions: Sequence[Question], planned: dict[str, _Request]
    ) -> dict[str, _Request]:
        """The planned requests, less the terms that have had their reply."""
        done = {
            (question.id, exchange.asking, term)
            for question in questions
            for exchange in self._exchanges(question)
            for term in exchange.asked or tally(question, [exchange]).parents
        }
        pending = []
        for question, asking, asked, _ in planned.values():
            group = [t for t in asked if (question.id, asking, t) not in done]
            if group := [term for term in group if term in question.chances]:
                pending.append(self._request(question, asking, group))
        return dict(pending)

    def _send(self, pending: dict[str, _Request]) -> None:
        chat, bodies = self.chat, {id_: request.body for id_, request in pending.items()}
        texts = (message["content"] for body in bodies.values() for message in body["messages"])
        tokens = sum(len(text.encode()) for text in texts) // _BYTES_A_TOKEN
        size = f"{len(bodies):,} request{'s' * (len(bodies) > 1)} of about {tokens:,} tokens in all"
        if chat.requests:
            for id_, request in pending.items():
                self._store(id_, request, None)
            write_requests(Path(chat.requests).expanduser(), bodies)
            raise RequestsWritten(
                f"Wrote {size} to {chat.requests}. Have them answered, and run again with "
                "chat.answers=FILE."
            )
        if chat.url and chat.cached_only:
            raise NSCError(
                f"A config file would send {size} to {chat.url}; "
                f"to allow that, add chat.url={chat.url} to the command line."
            )
        if chat.url:
            logger.info("Sending %s to %s at %s.", size, chat.model, chat.url)
            with progress("Asking the chat model", len(bodies)) as advance:

                def keep(id_: str, reply: Reply) -> None:
                    self._store(id_, pending[id_], reply)
                    advance(1)

                self._server.ask(bodies, keep)

    @cached_property
    def _server(self) -> Server:
        return Server(self.chat)

    def _take_answers(self, questions: Sequence[Question], planned: dict[str, _Request]) -> None:
        own = tuple(f"{q.id}-{asking}-" for q in questions for asking in range(self.chat.votes))
        found = read_answers(Path(str(self.chat.answers)).expanduser())
        found = {id_: reply for id_, reply in found.items() if id_.startswith(own)}
        for id_, reply in found.items():
            if reply:
                self._store(id_, planned.get(id_), reply)
        if planned and not (found or self.chat.requests or any(map(self._exchanges, questions))):
            raise NSCError(
                f"chat.answers={self.chat.answers} answers no request of these terms and settings; "
                "give the Batch output for them, or write them with chat.requests=FILE."
            )

    def _key(self, id_: str) -> str:
        question, asking, _ = id_.split("-", 2)
        return f"{digest(self.chat.model, self.chat.url, question)}-{asking}-{digest(id_)[:12]}"

    def _store(self, id_: str, request: _Request | None, reply: Reply | None) -> None:
        if request:
            asked = [request.question.names[term] for term in request.asked]
        else:
            written = self._cache.read(_KIND, self._key(id_))
            asked = written and written.meta["asked"]  # type: ignore[assignment]
        self._cache.write(_KIND, self._key(id_), Entry({}, {"asked": asked, "reply": reply}))

    def _exchanges(self, question: Question) -> list[Exchange]:
        exchanges = []
        for asking in range(self.chat.votes):
            start = self._cache.path(_KIND, self._key(f"{question.id}-{asking}-")[:-12] + "*")
            for path in sorted(start.parent.glob(start.name)):
                if (entry := self._cache.read(_KIND, path.stem)) and entry.meta["reply"]:
                    asked = entry.meta["asked"] and [*map(question.find, entry.meta["asked"])]
                    exchanges.append(Exchange(asking, asked, Reply(*entry.meta["reply"])))
        return exchanges
