"""The explorer's page and routes on a local server."""

from pathlib import Path

import uvicorn
from fastapi import FastAPI

from nsc.pages.explorer.index import Index
from nsc.pages.explorer.routes import make_routes
from nsc.pages.server import address, listen, local_app, quiet_server

__all__ = ["address", "listen", "make_app", "make_server"]

_FILES = Path(__file__).parent / "static"


def make_app(index: Index) -> FastAPI:
    return local_app(_FILES / "index.html", {"explorer": _FILES}, make_routes(index))


def make_server(index: Index) -> uvicorn.Server:
    return quiet_server(make_app(index))
