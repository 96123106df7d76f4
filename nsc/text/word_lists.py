"""The lists of English words that ship with NSC."""

from functools import cache
from pathlib import Path


@cache
def word_list(name: str) -> frozenset[str]:
    lines = (Path(__file__).parent / "data" / f"{name}.txt").read_text("utf-8").split("\n")
    return frozenset(word for line in lines if not line.startswith("#") for word in line.split())
