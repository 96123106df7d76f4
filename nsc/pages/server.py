"""A web server for one page and its routes, for this machine only."""

import errno
import os
import socket
from collections.abc import Awaitable, Callable, Mapping
from pathlib import Path

import uvicorn
from fastapi import APIRouter, FastAPI, Request, Response
from fastapi.exceptions import RequestValidationError
from fastapi.middleware.trustedhost import TrustedHostMiddleware
from fastapi.responses import FileResponse, JSONResponse
from fastapi.staticfiles import StaticFiles

from nsc.errors import NSCError, require_integer

HOST = "127.0.0.1"
USUAL_PORT = 8765

_SHARED_FILES = Path(__file__).parent / "static"
_HEADERS = {
    "Content-Security-Policy": (
        "default-src 'self'; img-src 'self' data: blob:; style-src 'self' 'unsafe-inline'; "
        "frame-ancestors 'none'"
    ),
    "X-Content-Type-Options": "nosniff",
    # Other data, or another release, may be served at this address tomorrow.
    "Cache-Control": "no-cache",
}


def local_app(page: Path, folders: Mapping[str, Path], routes: APIRouter) -> FastAPI:
    """`page` at `/`, each folder at `/name/`, the files that all pages share at `/static/`."""
    # FastAPI's own documentation pages would load scripts from the network.
    app = FastAPI(openapi_url=None)
    app.include_router(routes)
    for name, folder in {"static": _SHARED_FILES, **folders}.items():
        app.mount(f"/{name}", StaticFiles(directory=folder))

    @app.get("/")
    def front() -> FileResponse:
        return FileResponse(page)

    @app.exception_handler(RequestValidationError)
    def explain(_: Request, error: RequestValidationError) -> JSONResponse:
        reasons = [f"{problem['loc'][-1]}: {problem['msg']}." for problem in error.errors()]
        return JSONResponse({"detail": " ".join(reasons)}, status_code=400)

    @app.middleware("http")
    async def guard(
        request: Request, respond: Callable[[Request], Awaitable[Response]]
    ) -> Response:
        # Any site may send a form to loopback, but the browser then names that site as the origin.
        own = f"http://{request.headers['host']}"
        if request.headers.get("origin", own) == own:
            response = await respond(request)
        else:
            response = JSONResponse({"detail": "Only NSC's own page may ask."}, status_code=403)
        response.headers.update(_HEADERS)
        return response

    # A foreign site could otherwise read the data by pointing its own name at loopback.
    app.add_middleware(TrustedHostMiddleware, allowed_hosts=[HOST, "localhost"])
    return app


def listen(port: int | None) -> socket.socket:
    """Take a port on loopback. None asks for the usual one, or any that is free."""
    if port is None:
        try:
            return listen(USUAL_PORT)
        except NSCError:
            return listen(0)
    require_integer("port", port, least=0)
    if port > 65535:
        raise NSCError(f"port={port} is not valid; give a number up to 65535.")
    try:
        listener = socket.create_server((HOST, port))
    except OSError as error:
        cause = (
            "is busy"
            if error.errno == errno.EADDRINUSE
            else f"fails: {os.strerror(error.errno or 0)}"
        )
        raise NSCError(f"Port {port} {cause}; choose another, or port=0 for a free one.") from error
    # Connections inherit this; without it each small answer waits 40 ms for an acknowledgement.
    listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
    return listener


def address(listener: socket.socket) -> str:
    return f"http://{HOST}:{listener.getsockname()[1]}/"


def quiet_server(app: FastAPI) -> uvicorn.Server:
    """To be started with `.run([listener])`."""
    return uvicorn.Server(uvicorn.Config(app, log_config=None, log_level="error"))
