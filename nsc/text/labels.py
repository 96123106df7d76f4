"""Labels as taxonomists write them, read as prose.

"Cribs & Toddler Beds", "crane (bird)", `sports_car` and `SportsCar` are no words for a sentence.
These functions give what frames are filled with and what a corpus is searched for; outputs keep
the user's spelling. English rules apply only where `language` is English or None.
"""

import re
from dataclasses import dataclass
from functools import cache, lru_cache

from nsc.text import inflection
from nsc.text.inflection import is_english
from nsc.text.word_lists import word_list

_ID = re.compile(r"(?<=\S) \[[^\[\]]*\]$")
_QUALIFIER = re.compile(r"(?<=\S) \((?![IVX]+\))([^()]+)\)(?= |$)")
_HUMP = re.compile(r"[A-Z]+(?![a-z])|[A-Z]?[a-z]+|\d+")
_WORD = re.compile(r"[^\W_]+(?:['’]s\b|\.[a-z]+)?")
_CONJUNCTION = re.compile(r",? (?:&|and|or|and/or) ", re.IGNORECASE)
_SLASH = re.compile(r"(?<=[a-z]{3}) ?/ ?(?=[A-Z][a-z]{2})")
_SMALL_WORDS = frozenset("a an and as at by for from in of on or the to via with".split())  # noqa: SIM905
_LONGEST_ACRONYM = 4
# Names that are common words too, and yet mostly mean the name when they have a capital.
_ALSO_NAMES = ("Turkey", "China", "Japan", "Chile", "Mars", "Earth", "Mercury", "Wales")


@dataclass(frozen=True)
class Forms:
    """What fills `{term}` and `{terms}`, and the article of `{a term}`, which may be empty."""

    singular: str
    plural: str
    article: str


def qualifier(label: str) -> str | None:
    """The "bird" of "crane (bird)"."""
    return next((text for text in _brackets(label) if text != abbreviation(label)), None)


def abbreviation(label: str) -> str | None:
    """The "WHO" of "World Health Organization (WHO)"."""
    for text in _brackets(label):
        letters = re.sub(r"\W|s$", "", text)
        spelt = ".*".join(letters)
        is_short = " " not in text and sum(map(str.isupper, letters)) > 1
        if is_short and re.match(spelt, bare(label), re.IGNORECASE):
            return text
    return None


def bare(label: str) -> str:
    """The label as it is spelt, without its qualifier and id."""
    return _QUALIFIER.sub("", _opened(label))


@lru_cache(maxsize=2**12)
def plain(label: str, language: str | None = None) -> str:
    """The label's words. Title Case is lowered, but acronyms and known names keep their case."""
    text = _open_humps(bare(label))
    return _lowered(text) if is_english(language) and not text.islower() else text


def singular(label: str, language: str | None = None) -> str:
    return forms(label, language).singular


def parts(label: str, language: str | None = None) -> list[str]:
    """The things that a label lists, each in the singular and with the words that it shares.

    "Pet Collars & Harnesses" lists a pet collar and a pet harness. Most labels list one thing.
    """
    text = plain(label, language)
    if not is_english(language):
        return re.split(", | & ", text) if " & " in text else [text]
    if text.isalpha():
        return [_singular(text)]
    listed = _conjuncts(label)
    first, last = listed[0].split(" "), listed[-1].split(" ")
    whole = []
    for conjunct in listed:
        words = conjunct.split(" ")
        if len(words) == 1 and len(first) > 1 and len(last) == 1:
            words = [*first[:-1], *words]
        elif _modifies(conjunct, listed[-1]):
            words += last[-1:] if len(words) > 1 else last[1:]
        whole.append(_singular(" ".join(words)))
    return list(dict.fromkeys(whole))


def head_word(label: str, language: str | None = None) -> str:
    """The singular word that says what the label is: "bed" for "Cribs & Toddler Beds"."""
    last = parts(label, language)[-1]
    return inflection.head(last) if is_english(language) else last.rpartition(" ")[2]


def head_forms(label: str, language: str | None = None) -> tuple[str, str]:
    """The singular and plural that an output head is asked for. They may be equal: "fish"."""
    found = forms(label, language)
    return found.singular, found.plural


@lru_cache(maxsize=2**12)
def forms(label: str, language: str | None = None) -> Forms:
    text = plain(label, language)
    if not is_english(language) or not re.search("[a-zA-Z0-9]", text):
        return Forms(text, text, "")
    listed = _conjuncts(label)
    if len(listed) > 1:
        text = _joined(listed, "and")
        if any(map(_is_plural, listed)):
            ones = [text if _modifies(text, listed[-1]) else _singular(text) for text in listed]
            one = _joined(ones, "or")
            counted = listed[-1] if _modifies(listed[0], listed[-1]) else listed[0]
            return Forms(one, text, _article(one, _singular(counted)))
    if _CONJUNCTION.search(text) and inflection.head(text) == _CONJUNCTION.split(text)[-1]:
        return Forms(text, text, "")  # "art and photography", "rock and roll"
    one = _singular(text)
    if one != text:
        return Forms(one, text, inflection.article(one))
    if _is_name(inflection.head(text)):
        return Forms(text, text, "")
    return Forms(text, inflection.plural(text), inflection.article(text))


@lru_cache(maxsize=2**12)
def _opened(label: str) -> str:
    return " ".join(_ID.sub("", label.strip()).replace("_", " ").split()) or label


def _brackets(label: str) -> list[str]:
    return _QUALIFIER.findall(_opened(label))


def _open_humps(text: str) -> str:
    """`SportsCar` and `HTTPServer` are several words; "mRNA", "NaCl" and "iPhone" are one."""
    humps = _HUMP.findall(text)
    if "".join(humps) != text or text in _names() or (text[:1].islower() and humps[-1].isupper()):
        return text
    are_words = (len(h) > 2 or h.lower() in _SMALL_WORDS or re.match("[A-Z]{2}", h) for h in humps)
    return " ".join(humps) if all(are_words) and not text.islower() and not text.isupper() else text


def _lowered(text: str) -> str:
    words = [word for word in _WORD.findall(text) if word[0].isalpha()]
    if text.isupper():
        known = any(word in _names() for word in words) and len(words) == 1
        is_shouted = not known and any(len(word) > _LONGEST_ACRONYM for word in words)
        if not is_shouted or re.search(r"\d", text) or not re.search("[AEIOUY]", text):
            return text
        return _WORD.sub(lambda word: word[0] if word[0] in _names() else word[0].lower(), text)
    spaced = [word for word in text.split(" ") if word.lower() not in _SMALL_WORDS]
    is_title = not any(word.islower() and word[0].isalpha() for word in spaced)
    # In "Big Bang nucleosynthesis" a later capital shows that the first is no accident.
    if not is_title and len(words) > 1 and words[1].istitle() and len(words[1]) > 1:
        return text

    def lower(found: re.Match[str]) -> str:
        word = found[0]
        stem = re.sub("['’]s$", "", word)
        is_plain = stem.istitle() and stem.isalpha() and (len(stem) > 2 or _is_short_word(stem))
        return word.lower() if is_plain and not _is_name(stem) else word

    return _WORD.sub(lower, text, count=0 if is_title else 1)


def _is_short_word(word: str) -> bool:
    """Unlike the symbols "Co" and "C"."""
    return len(word) == 2 and (word.lower() in _SMALL_WORDS or word in ("Up", "Ox", "Go", "No"))


def _conjuncts(label: str) -> list[str]:
    """The plain label, cut where it lists things. "bed and breakfast" is one thing."""
    text = plain(label)
    spelt = _open_humps(bare(label))
    if len(spelt) == len(text):
        for slash in reversed(list(_SLASH.finditer(spelt))):
            text = f"{text[: slash.start()]} or {text[slash.end() :]}"
    if not _CONJUNCTION.search(text):
        return [text]
    listed = [part for piece in _CONJUNCTION.split(text) for part in piece.split(", ") if part]
    if not listed or not listed[0].endswith(inflection.head(listed[0])):
        return [plain(label)]  # "department of commerce and labor"
    is_list = re.search("[&,]", text) or not spelt[1:].islower() or any(map(_is_plural, listed))
    return listed if is_list else [text]


def _modifies(conjunct: str, last: str) -> bool:
    """As "salt" does in "salt & pepper shakers"."""
    if conjunct == last or " " not in last or not last.endswith(inflection.head(last)):
        return False
    if " " in conjunct and not _is_plural(last):
        return False  # "debt factoring & invoice discounting"
    word = inflection.head(conjunct)
    is_repeated = _singular(word) == _singular(inflection.head(last))
    is_counted = inflection.article(word) in ("a", "an") and not _is_plural(word)
    return not is_repeated and (is_counted or word == "sports")


def _joined(conjuncts: list[str], conjunction: str) -> str:
    return f"{', '.join(conjuncts[:-1])} {conjunction} {conjuncts[-1]}"


def _article(text: str, counted: str) -> str:
    """The article that `counted` needs, by the sound of `text`."""
    needed = inflection.article(counted)
    return inflection.article(text.split(" ")[0] + " thing") if needed in ("a", "an") else needed


def _is_plural(text: str) -> bool:
    return _singular(text) != text


def _singular(text: str) -> str:
    word = inflection.head(text)
    is_name = _is_name(word.capitalize()) and not re.search("(?:[^e]an|ist|[A-Z]{2})s$", word)
    return text if is_name else inflection.singular(text)


def _is_name(word: str) -> bool:
    return word.istitle() and word in _names()


@cache
def _names() -> frozenset[str]:
    return word_list("names").union(_ALSO_NAMES)
