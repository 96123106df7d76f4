"""The review's server: what its page may ask, and what it may change."""

import json
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from importlib.resources import files
from pathlib import Path
from tempfile import TemporaryDirectory
from threading import Lock
from typing import Annotated, Literal

from fastapi import APIRouter, FastAPI, HTTPException, Request, Response
from fastapi.responses import JSONResponse
from pydantic import BaseModel, Field

from nsc.errors import NSCError
from nsc.files import write_table
from nsc.graph.decisions import FILE, Decision, write_decisions
from nsc.pages.review.outcome import Change, Outcome, changes
from nsc.pages.review.session import Review
from nsc.pages.review.steps import CycleError, Steps
from nsc.pages.review.views import Views
from nsc.pages.server import local_app
from nsc.taxonomy.formats import FORMATS

CHANGES = "changes.tsv"

Record = Callable[[Review, list[Path]], str]
"""Keeps a finished review's files somewhere, and says where."""


class Act(BaseModel):
    """`revision` is the state that the page showed, in which the terms have their numbers."""

    revision: str
    action: Literal[
        "accept", "accept_above", "reject", "move", "also", "top",
        "add", "rename", "dissolve", "merge", "undo", "redo", "finish",
    ]  # fmt: skip
    term: int | None = None
    other: int | None = None
    name: Annotated[str, Field(max_length=10_000)] = ""
    probability: Annotated[float, Field(ge=0, le=1)] = 1
    force: bool = False


def review_app(review: Review, record: Record) -> FastAPI:
    views, outcome, lock, routes = Views(review), Outcome(review), Lock(), APIRouter(prefix="/api")

    @routes.get("/state")
    def state() -> Response:
        with lock:
            return _json(views.state())

    @routes.get("/formats")
    def formats() -> Response:
        with lock:
            suffixes = list(dict.fromkeys([outcome.suffix, *FORMATS]))
            return _json({"suffixes": suffixes, "note": outcome.source[1]})

    @routes.get("/terms/{term}")
    def describe(term: int, revision: str) -> Response:
        with lock:
            _require_current(review, revision)
            return _json(views.term(_term(review, term)))

    @routes.get("/changes")
    def listed() -> Response:
        with lock:
            return _json(views.changes())

    @routes.get("/files/{name}")
    def download(name: str) -> Response:
        with lock, _written(review, outcome, [name]) as (file,):
            return Response(file.read_bytes(), media_type="application/octet-stream")

    @routes.post("/act")
    def act(asked: Act) -> Response:
        with lock:
            _require_current(review, asked.revision)
            if asked.action == "finish":
                names = [FILE, CHANGES, f"reviewed{outcome.suffix}"]
                with _written(review, outcome, names) as written:
                    return _json(views.state() | {"message": record(review, written)})
            if asked.action in ("undo", "redo"):
                getattr(review, asked.action)()
            else:
                review.take(_step(review, asked))
            return _json(views.state())

    pages = Path(str(files("nsc.pages")))
    own = pages / "review" / "static"
    app = local_app(own / "index.html", {"review": own, "report": pages / "report/assets"}, routes)

    @app.exception_handler(NSCError)
    def refuse(_: Request, error: NSCError) -> JSONResponse:
        yields = isinstance(error, CycleError) and error.yields
        return JSONResponse({"detail": str(error), "yields": yields}, status_code=400)

    return app


def _step(review: Review, asked: Act) -> list[Decision]:
    steps, action = Steps(review), asked.action
    if action == "accept_above":
        return steps.accept_above(asked.probability)
    if action == "add":
        return steps.add(asked.name, None if asked.other is None else _term(review, asked.other))
    term = _term(review, asked.term)
    if action == "rename":
        return steps.rename(term, asked.name)
    if action in ("accept", "top", "dissolve"):
        return list(getattr(steps, action)(term))
    other = _term(review, asked.other)
    if action in ("move", "also"):
        return list(getattr(steps, action)(term, other, asked.force))
    return steps.reject(term, other) if action == "reject" else steps.merge(term, other)


def _term(review: Review, term: int | None) -> int:
    if term is None or not 0 <= term < len(review.now.keys) or review.now.is_gone(term):
        raise NSCError(f"There is no term {term}.")
    return term


def _require_current(review: Review, revision: str) -> None:
    if revision != review.revision:
        raise HTTPException(409, "The review had changed, in another tab or by a restart.")


@contextmanager
def _written(review: Review, outcome: Outcome, names: list[str]) -> Iterator[list[Path]]:
    """The named downloads, as files that last as long as the block."""
    with TemporaryDirectory() as folder:
        paths = [Path(folder, name) for name in names]
        for name, path in zip(names, paths, strict=True):
            if name == FILE:
                write_decisions(path, review.decisions)
            elif name == CHANGES:
                write_table(path, Change._fields, (change for _, change in changes(review)))
            elif name in (f"reviewed{suffix}" for suffix in (outcome.suffix, *FORMATS)):
                outcome.taxonomy().write(path)
            else:
                raise HTTPException(404, f"There is no file {name}.")
        yield paths


def _json(value: object) -> Response:
    # FastAPI's own encoder visits every number, which takes longer than the decision.
    return Response(json.dumps(value, separators=(",", ":")), media_type="application/json")
