"""The warning about words that a model's vocabulary cannot spell."""

import json
import logging
import re
from collections.abc import Collection
from functools import lru_cache
from typing import Any

from nsc.models.download import locate
from nsc.options.model import Model
from nsc.text.terms import name_some

log = logging.getLogger(__name__)

# Every vocabulary for prose spells these, so most cached runs need not load a tokenizer.
_ORDINARY = re.compile(r"[A-Za-z0-9 .,'-]*")


def warn_of_unknown(name: str, words: Collection[str]) -> None:
    if words:
        log.warning(
            "%s can read part or all of %s only as its unknown token, so such words are not told "
            "apart; respell them, or choose a model that knows their script.",
            name,
            name_some(sorted(words)),
        )


def unknown_among(model: Model, words: Collection[str]) -> list[str]:
    """The words that hold the unknown token, as far as can be told without loading the model."""
    unusual = [word for word in words if not _ORDINARY.fullmatch(word)]
    if not unusual:
        return []
    if model.loaded:
        given = model.loaded.tokenizer or model.loaded.memo["reader"][1]
        definition = given.backend_tokenizer.to_str()
    elif (file := locate(model) / "tokenizer.json").is_file():
        definition = file.read_text(encoding="utf-8")
    else:
        return []
    tokenizer, unknown = _tokenizer(definition)
    encodings = tokenizer.encode_batch(unusual, add_special_tokens=False)
    return [word for word, found in zip(unusual, encodings, strict=True) if unknown in found.ids]


@lru_cache(maxsize=1)
def _tokenizer(definition: str) -> tuple[Any, int | None]:
    from tokenizers import Tokenizer

    tokenizer, rules = Tokenizer.from_str(definition), json.loads(definition)["model"]
    tokenizer.no_padding()
    tokenizer.no_truncation()
    return tokenizer, rules.get("unk_id", tokenizer.token_to_id(rules.get("unk_token") or ""))
