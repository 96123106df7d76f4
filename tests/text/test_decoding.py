import pytest

from nsc.errors import NSCError
from nsc.options.contexts import Corpus
from nsc.text import decoding
from nsc.text.corpus import fingerprint, read_blocks
from nsc.text.decoding import decode

TEXTS = {"shift_jis": "犬は動物です。", "cp1251": "Слива это плод.", "cp1254": "Ağaç bir bitkidir."}


def read(path, **options):
    return "".join(read_blocks(path, Corpus(path, **options))).strip()


@pytest.mark.parametrize("encoding", [*TEXTS, "utf-16-le", "iso2022_jp"])
def test_a_named_encoding_is_read_across_chunks(tmp_path, monkeypatch, caplog, encoding):
    monkeypatch.setattr(decoding, "CHUNK", 5)
    text = "A long start: " + TEXTS.get(encoding, TEXTS["shift_jis"])
    path = tmp_path / "old.txt"
    path.write_bytes(text.encode(encoding))
    assert read(path, encoding=encoding) == decode(path.read_bytes(), encoding) == text
    assert fingerprint(Corpus(path)) != fingerprint(Corpus(path, encoding=encoding))
    assert not caplog.text


@pytest.mark.parametrize("unicode", ["utf-8", "utf-8-sig", "utf-16"])
def test_unicode_files_stay_unicode_beside_a_named_encoding(unicode):
    assert decode(TEXTS["cp1251"].encode(unicode), "cp1251") == TEXTS["cp1251"]


def test_a_file_that_is_not_unicode_is_named_with_the_key(caplog):
    assert decode("“café”".encode("cp1252"), name="terms.file=menu.txt") == "“café”"
    assert "terms.file=menu.txt is not Unicode" in caplog.text
    assert "encoding=" in caplog.text


def test_a_page_is_read_by_its_own_declaration(tmp_path, caplog):
    path = tmp_path / "page.html"
    path.write_bytes(f'<meta charset="windows-1251"><p>{TEXTS["cp1251"]}'.encode("cp1251"))
    assert read(path) == read(path, encoding="shift_jis") == TEXTS["cp1251"]
    assert not caplog.text


@pytest.mark.parametrize(
    ("encoding", "message"),
    [("klingon", "is unknown"), ("zlib", "is unknown"), ("shift_jis", "a.txt is not text in")],
)
def test_a_wrong_encoding_is_refused(encoding, message):
    with pytest.raises(NSCError, match=message):
        decode(b"caf\xe9 \xff", encoding, "a.txt")
