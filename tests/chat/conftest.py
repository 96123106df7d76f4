import pytest

from nsc.chat import poll
from nsc.clouds.cache import Cache
from nsc.options.chat import Chat
from tests.chat.stand_in import serving


@pytest.fixture(autouse=True)
def own_answers(tmp_path, monkeypatch):
    """Each test has its own answers and no key, and shares the encoders' states with the others."""
    monkeypatch.setattr(poll, "Cache", lambda _: Cache(tmp_path / "cache"))
    monkeypatch.delenv("OPENAI_API_KEY", raising=False)
    monkeypatch.chdir(tmp_path)


@pytest.fixture
def server():
    with serving() as started:
        yield started


@pytest.fixture
def chat(server):
    return lambda **options: Chat("stand-in", **{"url": server.url} | options)
