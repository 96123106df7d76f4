"""Which chat model to ask, and how to reach it."""

from dataclasses import KW_ONLY, dataclass, field
from pathlib import Path
from urllib.parse import urlsplit

from nsc.errors import NSCError, require_integer, require_number


class RequestsWritten(NSCError):
    """The run has written `chat.requests`, and can go on once they are answered."""


@dataclass(frozen=True)
class Chat:
    """A chat model, on an OpenAI-compatible server or behind files in the OpenAI Batch format.

    Attributes:
        votes: how often each term is asked, in shuffled orders.
        requests: the file for the requests that have no answer yet.
        timeout: in seconds, for one answer.
        concurrency: how many requests run side by side.
        cached_only: set for a `url` that a config file names and the command line does not.
    """

    model: str
    _: KW_ONLY
    url: str | None = None
    votes: int = 3
    max_requests: int = 200
    requests: str | Path | None = None
    answers: str | Path | None = None
    timeout: float = 300.0
    concurrency: int = 4
    cached_only: bool = field(default=False, metadata={"config": False})

    def __post_init__(self) -> None:
        if not isinstance(self.model, str) or not self.model.strip():
            raise NSCError("The chat model has no name; give chat.model.")
        for key in ("votes", "max_requests", "concurrency"):
            require_integer(f"chat.{key}", getattr(self, key), least=1)
        require_number("chat.timeout", self.timeout, positive=True)
        if bool(self.url) == bool(self.requests or self.answers):
            raise NSCError(
                "A chat model is reached in one of two ways, and has no default server; "
                "give either chat.url, or chat.requests and then chat.answers."
            )
        if self.url and not _is_plain_url(self.url):
            raise NSCError(
                "chat.url is not valid; give one like http://127.0.0.1:11434/v1, "
                "and put a key in OPENAI_API_KEY alone."
            )


def _is_plain_url(url: str) -> bool:
    try:
        parts = urlsplit(str(url))
        reachable = parts.scheme in ("http", "https") and bool(parts.hostname) and parts.port != 0
    except ValueError:
        return False
    return reachable and "@" not in parts.netloc and not parts.query
