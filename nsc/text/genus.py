"""The phrase with which an English definition opens: "small dog" in "a small dog bred for...".

It is found by function words alone, so it is sometimes wrong, and serves as evidence only.
"""

import re

from nsc.concept import Concept
from nsc.text.labels import plain
from nsc.text.wording import words

_LONGEST = 5
_ASIDE = re.compile(r"\([^()]*\)|\[[^\[\]]*\]")
_COPULA = re.compile(r"\b(?:is|are|was|were|refers? to)\b")
_OPENING = re.compile(
    r"^(?:[^;:.]{0,40}?\b(?:any|one|either|each|kind|type|form|sort|variety|breed|species|class"
    r"|piece|branch)s? of )+"
)
_DETERMINERS = frozenset(["a", "an", "the", "any", "some", "various", "several", "numerous"])
_END = re.compile(
    r"[;:.]|\s(?:of|in|for|with|on|to|by|from|at|as|into|between|within|without|over|under|during"
    r"|through|whereby|that|which|who|whose|where|when|having|consisting|containing|resembling|used|made"
    r"|found|worn|grown|known|held|built|native|living|especially|usually|often|typically|such"
    r"|\w+ing(?= (?:an?|the) ))\b"
)


def genus(concept: Concept) -> str:
    """Empty where there is no definition."""
    text = " ".join(_ASIDE.sub(" ", (concept.definition or "")[:400]).replace("_", " ").split())
    subject, *rest = _COPULA.split(text.casefold(), maxsplit=1)
    label = set(words(plain(concept.label)))
    named = 2 * len(label & set(words(subject))) > len(label) and not re.search(r"[.;]", subject)
    repeats = rest and named and not re.search(r"\b(?:that|which|who)\b", subject)
    text = _OPENING.sub("", rest[0].strip() if repeats else text.casefold())
    phrase = [w for w in _END.split(text)[0].replace(",", " ").split() if w not in _DETERMINERS]
    while len(phrase) > 1 and re.search(r"(?:\w\w[^e]ed|\w{4}ly)$", phrase[-1]):
        phrase.pop()
    return " ".join(phrase[-_LONGEST:])
