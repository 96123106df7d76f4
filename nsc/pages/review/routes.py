"""The review's server: what its page may ask, and what it may change."""

import json
from collections.abc import Callable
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
from nsc.graph.decisions.log import FILE, Decision, write_decisions
from nsc.pages.review.outcome import Change, Outcome, changes
from nsc.pages.review.session import Review
from nsc.pages.review.steps import CycleError, Steps
from nsc.pages.review.views import Views
from nsc.pages.server import local_app
from nsc.taxonomy.contents import LossyWriteError
from nsc.taxonomy.formats import FORMATS

CHANGES = "changes.tsv"
FILE_CHANGES = "reviewed.changes.tsv"
"""The changes to the terms' file, for when it cannot take them without loss."""

Record = Callable[[Review, list[Path]], str]
"""Keeps a finished review's files somewhere, and says where."""


class Act(BaseModel):
    """`revision` is the state that the page showed, in which the terms have their numbers."""

    revision: str
    action: Literal[
        "accept", "accept_above", "reject", "move", "also", "top",
        "add", "rename", "dissolve", "omit", "merge", "undo", "redo", "finish",
    ]  # fmt: skip
    term: int | None = None
    other: int | None = None
    name: Annotated[str, Field(max_length=10_000)] = ""
    probability: Annotated[float, Field(ge=0, le=1)] = 1
    force: bool = False


def review_app(review: Review, record: Record) -> FastAPI:
    views, outcome, lock, routes = Views(review), Outcome(review), Lock(), APIRouter(prefix="/api")
    finished: dict[tuple[Decision, ...], str] = {}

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
    def download(name: str, revision: str | None = None) -> Response:
        with lock, TemporaryDirectory() as folder:
            _require_current(review, revision or review.revision)
            file = _write(review, outcome, Path(folder, name))
            return Response(file.read_bytes(), media_type="application/octet-stream")

    def finish() -> str:
        """The same decisions are recorded once."""
        if (log := tuple(review.decisions)) not in finished:
            with TemporaryDirectory() as folder:
                written = [_write(review, outcome, Path(folder, name)) for name in (FILE, CHANGES)]
                try:
                    last, note = (
                        _write(review, outcome, Path(folder, f"reviewed{outcome.suffix}")),
                        "",
                    )
                except LossyWriteError as error:
                    last = _write(review, outcome, Path(folder, FILE_CHANGES))
                    note = f" {error} The changes are in {FILE_CHANGES}."
                finished[log] = record(review, [*written, last]) + note
        return finished[log]

    @routes.post("/act")
    def act(asked: Act) -> Response:
        with lock:
            _require_current(review, asked.revision)
            if asked.action == "finish":
                return _json(views.state() | {"message": finish()})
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
        instead = FILE_CHANGES if isinstance(error, LossyWriteError) else None
        return JSONResponse({"detail": str(error), "yields": yields, "instead": instead}, 400)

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
    if action in ("accept", "top", "dissolve", "omit"):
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


def _write(review: Review, outcome: Outcome, path: Path) -> Path:
    """Write the download that the path's name asks for."""
    if path.name == FILE:
        write_decisions(path, review.decisions)
    elif path.name == CHANGES:
        write_table(path, Change._fields, (change for _, change in changes(review)))
    elif path.name == FILE_CHANGES:
        path.write_bytes(outcome.taxonomy().changes_table())
    elif (suffix := path.name.removeprefix("reviewed")) in (outcome.suffix, *FORMATS):
        path.write_bytes(outcome.taxonomy().to_bytes(suffix))
    else:
        raise HTTPException(404, f"There is no file {path.name}.")
    return path


def _json(value: object) -> Response:
    # FastAPI's own encoder visits every number, which takes longer than the decision.
    return Response(json.dumps(value, separators=(",", ":")), media_type="application/json")
