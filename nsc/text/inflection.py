"""English articles, plurals and singulars of a noun phrase.

The filled frames are part of every cache key, so a change here makes users encode again. The
libraries for this take seconds to import, which is more than a whole cached run.
"""

import re
from functools import lru_cache


def _words(text: str) -> frozenset[str]:
    return frozenset(text.split())


def _pairs(text: str) -> dict[str, str]:
    return {pair.split(":")[0]: pair.split(":")[1] for pair in text.split()}


def _rules(*rules: tuple[str, str]) -> tuple[tuple[re.Pattern[str], str], ...]:
    """The first ending that fits wins. Each replaces only what it matches, which keeps capitals."""
    return tuple((re.compile(f"{ending}$", re.IGNORECASE), new) for ending, new in rules)


_SAME_IN_PLURAL = _words("""
    aircraft barracks bison chassis cod corps crossroads deer fish headquarters means moose
    offspring reindeer salmon series sheep spacecraft species subspecies swine trout watercraft
    summons biceps forceps
""")
# Fitted weights are checked against the reference nouns' frames, so these keep their article.
_SAME_IN_PLURAL |= {"measles", "police", "traffic"}
# These take neither an article nor an ending.
_UNCOUNTED = _words("""
    advice apparel baggage cattle clothing crockery cutlery equipment evidence furniture garbage
    headgear information jewellery jewelry knowledge livestock luggage machinery merchandise music
    people poultry produce research rice scenery vegetation weaponry weather alms annals arrears
    wildlife data media multimedia tennis golf soccer chess news debris cannabis chaos ethos pathos
    asbestos diabetes herpes rabies scabies mumps rickets caries syphilis tuberculosis
    billiards pilates molasses hummus couscous clothes goods earnings outdoors decor outskirts
""")
_IN_PAIRS = _words("""
    binoculars briefs eyeglasses goggles jeans leggings overalls pajamas pants pliers pyjamas
    scissors shears shorts slacks sunglasses tights tongs trousers tweezers underpants
""")
_IRREGULAR = _pairs("""
    alga:algae alumnus:alumni axis:axes bacillus:bacilli bacterium:bacteria cactus:cacti
    corpus:corpora criterion:criteria datum:data die:dice fungus:fungi genus:genera larva:larvae
    locus:loci louse:lice matrix:matrices medium:media nucleus:nuclei ovum:ova ox:oxen
    phenomenon:phenomena phylum:phyla quiz:quizzes radius:radii spectrum:spectra stimulus:stimuli
    stratum:strata vertebra:vertebrae vertex:vertices lens:lenses person:people
    gas:gases alias:aliases atlas:atlases bias:biases canvas:canvases pancreas:pancreases
    rhinoceros:rhinoceroses cosmos:cosmoses thermos:thermoses mitochondrion:mitochondria
    taxon:taxa bronchus:bronchi alveolus:alveoli cilium:cilia flagellum:flagella quantum:quanta
""")
# Learned plurals that stand beside the regular ones.
_CLASSICAL = _pairs("""
    index:indices appendix:appendices apex:apices cortex:cortices codex:codices helix:helices
    vortex:vortices uterus:uteri focus:foci syllabus:syllabi thesaurus:thesauri torus:tori
    terminus:termini octopus:octopi hippopotamus:hippopotami embolus:emboli thrombus:thrombi
    maximum:maxima minimum:minima optimum:optima curriculum:curricula memorandum:memoranda
    symposium:symposia millennium:millennia continuum:continua equilibrium:equilibria serum:sera
    atrium:atria septum:septa erratum:errata ganglion:ganglia automaton:automata stoma:stomata
    polyhedron:polyhedra protozoon:protozoa schema:schemata foramen:foramina larynx:larynges
    phalanx:phalanges ephemeris:ephemerides plateau:plateaux bureau:bureaux cherub:cherubim
""")
_SINGULAR_OF = {many: one for one, many in (_IRREGULAR | _CLASSICAL).items()} | {"axes": "axe"}
_NOT_PLURALS = _SAME_IN_PLURAL | _UNCOUNTED | _IN_PAIRS | {*_IRREGULAR}

_F_TO_VES = "cal|hal|el|wol|lea|loa|shea|thie|scar|whar|hoo|dwar"
_O_TO_OES = "potato|tomato|hero|echo|veto|volcano|mosquito|torpedo|domino|buffalo|mango"
_TO_PLURAL = _rules(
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
    (rf"({_F_TO_VES})f", r"\1ves"),
    (rf"({_O_TO_OES})", r"\1es"),
    (r"(stomach|monarch|epoch|patriarch|matriarch|oligarch|loch|tech|eunuch)", r"\1s"),
    (r"(s)is", r"\1es"),
    (r"(ss|us|is|x|z|ch|sh)", r"\1es"),
    (r"(s)", r"\1"),
    (r"([^aeiou\W]|qu)y", r"\1ies"),
    (r"([a-zß-öø-ÿ])", r"\1s"),
)
_TO_SINGULAR = _rules(
    (r"(child)ren", r"\1"),
    (r"((?:[aiu]|^o|abdo|^se|^ye|^hy|^dol)men)(?<!seamen)", r"\1"),
    (r"(m)en", r"\1an"),
    (r"((?:^|dor|tit)m)ice", r"\1ouse"),
    (r"(g)eese", r"\1oose"),
    (r"(f)eet", r"\1oot"),
    (r"(t)eeth", r"\1ooth"),
    (r"(nova|ula|enna|ella|illa|ona|upa|eba|pha|[aeiou]na(?<!ina))e", r"\1"),
    (r"(kni|wi|^li)ves", r"\1fe"),
    (rf"({_F_TO_VES})ves", r"\1f"),
    (rf"({_O_TO_OES}|cargo|embargo|tornado|flamingo|motto|grotto|halo)es", r"\1"),
    (r"(lys|thes|gnos|cris|^oas|neuros|psychos|synops|emphas|metastas|genes)es", r"\1is"),
    (r"(^[dlpt]ie|cookie|movie|brownie|hoodie|smoothie|calorie|zombie|prairie|magpie)s", r"\1"),
    (r"(necktie|bowtie|beanie|bootie|collie|rookie|selfie|veggie|pixie|genie|onesie)s", r"\1"),
    (r"([^aeiou]|qu)ies", r"\1y"),
    (r"((?<![eo])ache|niche|quiche|avalanche|cliche|mousse|crevasse|pickaxe)s", r"\1"),
    (r"((?:^|[aeo]|^f|^m|^r|ab|exc|ref|mis|ten)use)s", r"\1"),
    (r"(ss|us|x|zz|tz|ch|sh|^iris|trellis|pelvis|mantis|metropolis)es", r"\1"),
    (r"(menu|^emu|guru|tutu|eau|bayou|haiku|^ski|^taxi|bikini|kiwi|safari|chili|^wiki)s", r"\1"),
    (r"(topic|fabric|comic|plastic|biotic|clinic|relic|tunic|picnic|critic|narcotic)s", r"\1"),
    (r"(cosmetic|characteristic|geodesic|mosaic|lyric|epic|classic|anesthetic|analgesic)s", r"\1"),
    (r"(ss|us|is|ics|[a-z]ceps|(?:cycl|cerat)ops|rmes)", r"\1"),
    (r"(\w[a-zß-öø-ÿ])s", r"\1"),
)
_PLURAL_ENDINGS = ("s", "men", "children", "mice", "geese", "feet", "teeth", "ae")
_UNCOUNTED_ENDING = re.compile(r"(?:itis|wear|\w\wware|\w{3}ics|\.js)$", re.IGNORECASE)

# The word that takes the plural: the one before a preposition ("birds of prey"), or the last.
_HEAD = re.compile(
    r"[^\s_-]+(?=[\s_]+(?:of|in|for|to|on|with|from|by)[\s_]+\S|-(?:of|in)-\S+$)|[^\s_-]+$",
    re.IGNORECASE,
)
# "vitamin C", "type 2" and "C++" name one thing each.
_CODE = re.compile(r"[^\W\d_]\d*|.*[^a-zß-öø-ÿ]", re.IGNORECASE)

_SPELT_OUT = (
    r"(?![FHLMNRS][AEIOU][B-DF-HJ-NP-TV-Z]|[FHLMNRS][AEIOU]{2}[A-Z]|(?:S[CKLMNPTW]|F[LR])[AEIOU]\w)"
    r"[FHLMNRSX][A-Z\d]|(?:LED|SUV|HIV|SOS|MIT|SAT|FAQ)s?\b|(?:[fhlmnrsx]|[FHLMNRS][a-z])[A-Z]"
)
_SOUNDS_AS_VOWEL = re.compile(
    rf"(?i:hour|heir|honest|hono|[fhlmnrsx](?![\w']))|(?!Mc){_SPELT_OUT}|8|1[18]\b"
)
_SOUNDS_AS_CONSONANT = re.compile(
    r"(?i:e[uw]|onc?e\b|u\b|uni(?![dmn])|unidi|unimo|unanim|u[bcfgklrstv][aeiou]|ukr)(?<!EU)"
    r"|U[A-Z\d]"
)


def is_english(language: str | None) -> bool:
    return language is None or re.split("[-_]", language.lower())[0] in ("en", "eng", "english")


def head(term: str) -> str:
    """The word that says what the term is."""
    return term[_head_place(term)]


def article(term: str) -> str:
    """The indefinite article, by the sound that `term` starts with; none if it is not counted."""
    word = head(term)
    if word.lower() in _IN_PAIRS:
        return "a pair of"
    if _is_uncounted(word):
        return ""
    if _SOUNDS_AS_CONSONANT.match(term):
        return "a"
    vowel = term.lower().startswith(tuple("aeiouàáâäèéêíîóôöúü"))
    return "an" if vowel or _SOUNDS_AS_VOWEL.match(term) else "a"


def plural(term: str) -> str:
    """The usual plural; a term that has none, or is one, stays as it is."""
    return _with_head(term, _plural_word(head(term)))


def singular(term: str) -> str:
    """A term that is no plural, or has no singular, stays as it is."""
    return _with_head(term, _singular_word(head(term)))


def plurals(term: str) -> set[str]:
    """Every plural that a corpus may use: "cactuses" beside "cacti", "fishes" beside "fish"."""
    word = head(term)
    if _CODE.fullmatch(word):
        return set()
    lower = word.lower()
    forms = {_plural_word(word)}
    if listed := _CLASSICAL.get(lower):
        forms.add(word[0] + listed[1:])
    if word.isupper():
        pass
    elif re.search(r"(ss|us|x|z|sh)$", lower):
        forms.add(word + "es")
    elif lower.endswith("o") and len(word) > 4:
        forms |= {word + "s", word + "es"}
    elif lower in _IRREGULAR or lower.endswith("arf") or word in forms:
        forms.add(word if lower.endswith("s") else word + "s")
    # Short words would meet others: "bus" and "bi", "forum" and "fora".
    for ending, learned in (("a", "ae"), ("us", "i"), ("um", "a")) if len(word) > 5 else ():
        if word.endswith(ending):
            forms.add(word.removesuffix(ending) + learned)
    if word.endswith("nova"):
        forms.add(word + "e")
    return {_with_head(term, form) for form in forms} - {term}


def _with_head(term: str, word: str) -> str:
    place = _head_place(term)
    return term[: place.start] + word + term[place.stop :]


def _head_place(term: str) -> slice:
    found = None if term.isalpha() else _HEAD.search(term)
    return slice(*found.span()) if found else slice(0, len(term))


def _is_uncounted(word: str) -> bool:
    if word.lower() in _UNCOUNTED or _CODE.fullmatch(word):
        return True
    return bool(_UNCOUNTED_ENDING.search(word)) and _inflect(word, _TO_SINGULAR) == word


@lru_cache(maxsize=2**12)
def _plural_word(word: str) -> str:
    if word.lower() in _SAME_IN_PLURAL or _is_uncounted(word) or _singular_word(word) != word:
        return word
    if word.isupper() and word.endswith("S"):
        return word
    if listed := _IRREGULAR.get(word.lower()):
        return word[0] + listed[1:]
    return word + "s" if word[-2:].isupper() else _inflect(word, _TO_PLURAL)


def _singular_word(word: str) -> str:
    lower = word.lower()
    if not lower.endswith(_PLURAL_ENDINGS) and lower not in _SINGULAR_OF:
        return word
    if re.fullmatch(r".*[A-Z]{2}s", word):
        return word[:-1]
    if word.isupper() or lower in _NOT_PLURALS:
        return word
    if listed := _SINGULAR_OF.get(lower):
        return word[0] + listed[1:]
    return word if lower.endswith(".js") else _inflect(word, _TO_SINGULAR)


def _inflect(word: str, rules: tuple[tuple[re.Pattern[str], str], ...]) -> str:
    for ending, new in rules:
        if ending.search(word):
            return ending.sub(new, word)
    return word
