"""English articles and plurals.

The filled frames are part of every cache key, so a change here makes users encode again. The
libraries for this take seconds to import, which is more than a whole cached run.
"""

import re

_UNCHANGED = """
    advice aircraft apparel baggage bison cattle clothing cod cookware crockery cutlery deer
    equipment evidence fish footwear furniture garbage glassware hardware headgear information
    jewellery jewelry knowledge livestock luggage machinery merchandise moose music offspring
    people police poultry produce reindeer research rice salmon scenery sheep silverware software
    spacecraft swine tableware traffic trout underwear vegetation watercraft weaponry weather
    wildlife children men women mice geese feet teeth data media bacteria
"""
_IRREGULAR = """
    alga:algae alumnus:alumni axis:axes bacillus:bacilli bacterium:bacteria cactus:cacti
    corpus:corpora criterion:criteria datum:data die:dice fungus:fungi genus:genera larva:larvae
    locus:loci louse:lice matrix:matrices medium:media nucleus:nuclei ovum:ova ox:oxen
    phenomenon:phenomena phylum:phyla quiz:quizzes radius:radii spectrum:spectra stimulus:stimuli
    stratum:strata vertebra:vertebrae vertex:vertices lens:lenses person:people
    gas:gases alias:aliases atlas:atlases bias:biases canvas:canvases pancreas:pancreases
    rhinoceros:rhinoceroses cosmos:cosmoses
"""
_WORDS = {word: word for word in _UNCHANGED.split()} | {
    pair.split(":")[0]: pair.split(":")[1] for pair in _IRREGULAR.split()
}

# The first ending that fits wins. Each replaces only what it matches, which keeps capitals.
_ENDINGS = tuple(
    (re.compile(f"{ending}$", re.IGNORECASE), replacement)
    for ending, replacement in (
        (r"(fish|craft|wear|ware)", r"\1"),
        (r"(child)", r"\1ren"),
        (r"(human|german|roman|shaman|talisman|ottoman|ca[iy]man|doberman|walkman)", r"\1s"),
        (r"(m)an", r"\1en"),
        (r"(m)ouse", r"\1ice"),
        (r"(mongoose)", r"\1s"),
        (r"(g)oose", r"\1eese"),
        (r"(f)oot", r"\1eet"),
        (r"(t)ooth", r"\1eeth"),
        (r"(kni|wi|li)fe", r"\1ves"),
        (r"(cal|hal|el|wol|lea|loa|shea|thie|scar|whar|hoo|dwar)f", r"\1ves"),
        (r"(potato|tomato|hero|echo|veto|volcano|mosquito|torpedo|domino|buffalo|mango)", r"\1es"),
        (r"(stomach|monarch|epoch|patriarch|matriarch|oligarch|loch|tech|eunuch)", r"\1s"),
        (r"(s)is", r"\1es"),
        (r"(ss|us|is|x|z|ch|sh)", r"\1es"),
        (r"(s)", r"\1"),  # already a plural, or a word such as "physics"
        (r"([^aeiou\W]|qu)y", r"\1ies"),
        (r"([^\W\d_])", r"\1s"),
    )
)

# The word that takes the plural: the last, or the one before "of" ("birds of prey").
_HEAD = re.compile(r"[^\s_-]+(?=[\s_-]+(?:of|in)[\s_-]+\S)|[^\s_-]+$", re.IGNORECASE)

_SOUNDS_AS_VOWEL = re.compile(
    r"(?i:hour|heir|honest|hono|[fhlmnrsx](?![\w']))|[AEFHILMNORSX][A-Z]{1,2}\b|8|1[18]\b"
)
_SOUNDS_AS_CONSONANT = re.compile(
    r"(?i:e[uw]|onc?e\b|u\b|uni(?![dmn])|unanim|u[bcfgklrstv][aeiou]|ukr)|U[A-Z]{1,2}\b"
)


def article(term: str) -> str:
    """The indefinite article, by the sound that `term` starts with."""
    if _SOUNDS_AS_CONSONANT.match(term):
        return "a"
    vowel = term.lower().startswith(tuple("aeiouàáâäèéêíîóôöúü"))
    return "an" if vowel or _SOUNDS_AS_VOWEL.match(term) else "a"


def plural(term: str) -> str:
    """The usual plural; a term that has none, or is one, stays as it is."""
    head = _HEAD.search(term)
    if head is None:
        return term
    return term[: head.start()] + _plural_word(head.group()) + term[head.end() :]


def plurals(term: str) -> set[str]:
    """Every plural that a corpus may use: "cactuses" beside "cacti", "fishes" beside "fish"."""
    head = _HEAD.search(term)
    if head is None or not head.group()[-1].isalpha():
        return set()
    word = head.group()
    forms = {_plural_word(word)}
    if re.search(r"(ss|us|x|z|sh)$", word, re.IGNORECASE):
        forms.add(word + "es")
    elif word.lower().endswith("o") and len(word) > 4:
        forms |= {word + "s", word + "es"}
    elif word.lower() in _WORDS or word.lower().endswith("arf"):
        forms.add(word + "s")
    return {term[: head.start()] + form + term[head.end() :] for form in forms} - {term}


def _plural_word(word: str) -> str:
    if listed := _WORDS.get(word.lower()):
        return word if listed == word.lower() else word[0] + listed[1:]
    if word.isupper() and word.isalpha():
        return word + "s"
    for ending, replacement in _ENDINGS:
        if ending.search(word):
            return ending.sub(replacement, word)
    return word
