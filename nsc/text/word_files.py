"""The prose of a Word file, as Word shows it with tracked changes accepted."""

import io
import posixpath
import zipfile
from collections.abc import Callable, Iterator
from itertools import groupby
from typing import IO, Any

from lxml import etree

from nsc.text.documents import NO_TEXT, raised, whole_document
from nsc.text.records import BadFile

Element = Any

MAX_MARKUP = 2**25
"""Bytes of XML in a Word file, which is some thousand pages."""

_CHARACTERS = {"tab": " ", "ptab": " ", "br": " ", "cr": " ", "noBreakHyphen": "-"}
_UNSHOWN = {"del", "moveFrom", "rt", "pPr", "rPr", "sdtPr"}
_APART = {"oMath", "inline", "object"}
"""Formulas and pictures in the line, which part the words around them."""
_NOTES = ("footnote", "endnote")
_SYMBOL_FONT = dict(
    enumerate(
        " !∀#∃%&∋()∗+,−./0123456789:;<=>?≅ΑΒΧΔΕΦΓΗΙϑΚΛΜΝΟΠΘΡΣΤΥςΩΞΨΖ[∴]⊥_"
        + " αβχδεφγηιϕκλμνοπθρστυϖωξψζ{|}∼".ljust(0x40)
        + "€ϒ′≤⁄∞ƒ♣♦♥♠↔←↑→↓°±″≥×∝∂•÷≠≡≈…  ↵ℵℑℜ℘⊗⊕∅∩∪⊃⊇⊄⊂⊆∈∉∠∇®©™∏√⋅¬∧∨⇔⇐⇑⇒⇓",
        0x20,
    )
)
"""The characters of the Symbol font by code, in which Word inserts Greek letters."""


def docx_text(data: IO[bytes], warn: Callable[[str], None]) -> str:
    """The body with its tables and text boxes, and then the notes."""
    try:
        with zipfile.ZipFile(io.BytesIO(whole_document(data))) as archive:
            document = _Document(archive)
        text = "\n\n".join(filter(str.strip, document.paragraphs()))
    except BadFile:
        raise
    except Exception as error:  # a damaged document fails in many ways
        raise BadFile("is not a readable Word file; save it as .docx, with no password.") from error
    if document.has_imports:
        warn("has imported parts, which are not read; open it in Word and save it again.")
    elif not text:
        warn(NO_TEXT)
    return text


class _Document:
    """The parts that hold text. Tags go by local name, as strict files have other namespaces."""

    def __init__(self, archive: zipfile.ZipFile) -> None:
        self._archive, self._size = archive, 0
        main = self._related("").get("officeDocument", "word/document.xml")
        self._body, related = self._part(main), self._related(main)
        self._styles = self._by_id(related.get("styles"), "styleId")
        self._notes = {kind: self._by_id(related.get(f"{kind}s"), "id") for kind in _NOTES}
        self._style_settings: dict[str | None, dict[str, str]] = {}
        self._boxes: list[Element] = []
        self._cited: list[Element] = []
        self.has_imports = False

    def paragraphs(self) -> Iterator[str]:
        yield from self._blocks(self._body)
        for note in self._cited:
            yield from self._blocks(note)

    def _blocks(self, element: Element) -> Iterator[str]:
        """The paragraphs inside an element. A text box follows the one that it is anchored in."""
        pieces: list[tuple[str, bool]] = []
        for child in _shown(element):
            if _tag(child) != "p":
                yield from self._blocks(child)
                self.has_imports |= _tag(child) == "altChunk"
                continue
            style = _value(child.find("{*}pPr/{*}pStyle"))
            pieces += self._pieces(child, self._settings_of(style))
            # A paragraph whose end was deleted runs on into the next.
            if child.find("{*}pPr/{*}rPr/{*}del") is None:
                yield _joined(pieces)
                pieces, boxes, self._boxes = [], self._boxes, []
                yield from (text for box in boxes for text in self._blocks(box))
        yield _joined(pieces)

    def _pieces(self, element: Element, settings: dict[str, str]) -> Iterator[tuple[str, bool]]:
        """The text inside an element, each piece with whether it is a superscript."""
        if (own := element.find("{*}rPr")) is not None:
            style = self._settings_of(_value(own.find("{*}rStyle")))
            settings = settings | style | _settings(own)
        if _tag(element) == "r" and settings.get("vanish", "0") not in ("0", "false", "off"):
            return
        is_raised = settings.get("vertAlign") == "superscript"
        for child in _shown(element):
            tag = _tag(child)
            if tag == "t":
                yield child.text or "", is_raised
            elif tag in _CHARACTERS:
                yield _CHARACTERS[tag], is_raised and tag == "noBreakHyphen"
            elif tag == "sym":
                yield _symbol(child), is_raised
            elif tag == "txbxContent":
                self._boxes.append(child)
            elif (kind := tag.removesuffix("Reference")) in _NOTES:
                note = self._notes[kind].pop(_value(child, "id"), None)
                self._cited += [] if note is None else [note]
            else:
                gap = [(" ", False)] * (tag in _APART)
                yield from (*gap, *self._pieces(child, settings), *gap)

    def _settings_of(self, style: str | None) -> dict[str, str]:
        """How a style sets its text, with what it inherits."""
        if style not in self._style_settings:
            self._style_settings[style] = {}  # styles may be based on each other
            if (own := self._styles.get(style)) is not None:
                base = self._settings_of(_value(own.find("{*}basedOn")))
                self._style_settings[style] = base | _settings(own.find("{*}rPr"))
        return self._style_settings[style]

    def _related(self, name: str) -> dict[str, str]:
        """The names of the parts that this one uses, by their kind."""
        folder, file = posixpath.split(name)
        listing = posixpath.join(folder, "_rels", f"{file}.rels")
        links = self._part(listing) if listing in self._archive.namelist() else ()
        targets = ((link.get("Type"), posixpath.join(folder, link.get("Target"))) for link in links)
        return {
            posixpath.basename(kind): posixpath.normpath(target).lstrip("/")
            for kind, target in targets
        }

    def _by_id(self, name: str | None, attribute: str) -> dict[str | None, Element]:
        parts = self._part(name) if name and name in self._archive.namelist() else ()
        return {id_: part for part in parts if (id_ := _value(part, attribute))}

    def _part(self, name: str) -> Element:
        self._size += self._archive.getinfo(name).file_size
        if self._size > MAX_MARKUP:
            raise BadFile(f"unpacks to more than the limit of {MAX_MARKUP >> 20} MB; split it.")
        parser = etree.XMLParser(resolve_entities=False, remove_comments=True, remove_pis=True)
        return etree.fromstring(self._archive.read(name), parser)


def _shown(element: Element) -> list[Element]:
    """The children that a reader sees. Of several renderings of one thing, the last is plainest."""
    children = list(element.iterchildren("*"))
    if _tag(element) == "AlternateContent":
        return children[-1:]
    if _tag(element) == "tr" and element.find("{*}trPr/{*}del") is not None:
        return []
    return [child for child in children if _tag(child) not in _UNSHOWN]


def _joined(pieces: list[tuple[str, bool]]) -> str:
    parts = groupby((piece for piece in pieces if piece[0]), key=lambda piece: piece[1])
    texts = (("".join(text for text, _ in own), is_raised) for is_raised, own in parts)
    return "".join(_superscript(text) if is_raised else text for text, is_raised in texts)


def _superscript(text: str) -> str:
    """The spaces at its ends part the words around it, even where it is dropped."""
    return " " * text[:1].isspace() + raised(text.strip()) + " " * text[-1:].isspace()


def _symbol(element: Element) -> str:
    """A character from a font of symbols, whose codes Word moves up by F000."""
    code = int(_value(element, "char") or "20", 16)
    if _value(element, "font") == "Symbol":
        return _SYMBOL_FONT.get(code & 0xFF, " ")
    return " " if code < 0x100 or 0xD800 <= code < 0xF900 else chr(code)


def _settings(properties: Element | None) -> dict[str, str]:
    found = () if properties is None else properties.iterchildren("{*}vanish", "{*}vertAlign")
    return {_tag(setting): _value(setting) or "1" for setting in found}


def _tag(element: Element) -> str:
    return str(element.tag).rpartition("}")[2]


def _value(element: Element | None, attribute: str = "val") -> str | None:
    if element is None:
        return None
    return element.get(etree.QName(etree.QName(element).namespace, attribute))
