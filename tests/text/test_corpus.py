import bz2
import gzip
import json
import lzma
import re
import tracemalloc
from contextlib import suppress

import openpyxl
import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from nsc.errors import NSCError
from nsc.options.contexts import Corpus
from nsc.text import cleaning, decoding, documents, formats, records
from nsc.text.corpus import corpus_files, fingerprint, read_blocks

FIRST, SECOND = 'The café sells "tea", & cake.', "Mice ran."
PARAGRAPHS, DOCUMENTS = f"{FIRST}\n\n{SECOND}\n\n\n", f"{FIRST}\n\n\n{SECOND}\n\n\n"
SAMPLES = {
    "a.txt": ('The café sells\r\n  "tea", & cake.\r\n \r\n\r\nMice ran.', PARAGRAPHS),
    "a.md": (
        '---\ntitle: x\n---\n# The *café* sells "[tea](http://x.y/z)", &amp; cake.\n'
        "```\ncode\n```\n- Mice **ran**.\n",
        PARAGRAPHS,
    ),
    "a.html": (
        "<title>x</title><nav><a>Home</a></nav><script>a<b</script><!-- no -->"
        '<p>The caf&eacute; <b>se</b>lls<br>"tea", &amp; cake.<p>Mice ran.',
        PARAGRAPHS,
    ),
    "wiki_00": (
        f'<doc id="1" title="a">\n{FIRST}\n</doc>\n<doc id="2">\n{SECOND}\n</doc>',
        DOCUMENTS,
    ),
    "a.jsonl": (
        f'{json.dumps({"id": 1, "Text": FIRST})}\n\n{{"Text": null}}\n{{"Text": "{SECOND}"}}',
        DOCUMENTS,
    ),
    "a.json": (json.dumps([{"body": FIRST}, {"body": SECOND}], indent=1), DOCUMENTS),
    "a.csv": ('Export\n\nid;text\n1;"The café\nsells ""tea"", & cake."\n\n2;Mice ran.', DOCUMENTS),
    "a.tsv": (f"text\tlabel\n{FIRST}\tx\n{SECOND}\ty\n", DOCUMENTS),
}
PACKERS = {"": bytes, ".gz": gzip.compress, ".bz2": bz2.compress, ".xz": lzma.compress}


def read(path, column=None):
    return "".join(read_blocks(path, Corpus(path, column=column)))


def save(folder, name, content):
    path = folder / name
    path.parent.mkdir(exist_ok=True)
    path.write_bytes(content if isinstance(content, bytes) else content.encode())
    return path


@pytest.mark.parametrize("name", SAMPLES)
def test_every_format_in_every_encoding_and_compression(tmp_path, name):
    text, expected = SAMPLES[name]
    for encoding in ("utf-8", "utf-8-sig", "utf-16", "latin-1"):
        for suffix, pack in PACKERS.items():
            assert read(save(tmp_path, name + suffix, pack(text.encode(encoding)))) == expected


def test_parquet_and_workbooks(tmp_path):
    pq.write_table(
        pa.table({"n": [1, 2, 3], "review": [FIRST, None, SECOND]}), tmp_path / "a.parquet"
    )
    book = openpyxl.Workbook()
    for row in (["n", "review"], [1, FIRST], [2, SECOND]):
        book.active.append(row)
    book.save(tmp_path / "a.xlsx")
    for name in ("a.parquet", "a.xlsx"):
        assert read(tmp_path / name, "review") == DOCUMENTS
        with pytest.raises(NSCError, match=r"no column named 'text'.*review.*corpus\.column"):
            read(tmp_path / name)


@pytest.mark.parametrize(
    ("name", "content", "expected"),
    [
        ("a.html", "<p>Renin<sup><a>1</a></sup> acts<sup>2, 3</sup>.<sup>[4]</sup>", "Renin acts."),
        ("a.html", "3 m<sup>2</sup> of Ca<sup>2+</sup>, 1<sup>st</sup>", "3 m² of Ca²⁺, 1st"),
        ("a.html", "<ruby>水<rt>みず</rt>着<rp>(<rt>ぎ<rp>)</ruby>を着る", "水着を着る"),
        ("a.html", "<p>A <svg><title>Icon</title></svg> cat <svg/>sat.", "A cat sat."),
        ("a.html", "<head><title>Home</title><body>A <x-term>c</x-term>at, R&D", "A cat, R&D"),
        ("a.html", "A cat. " + "<a " * 9000, "A cat."),
        ("a.md", "A cat[^1] sat.\n\n    It did.\n\n[^1]: Tom", "A cat sat.|It did.|Tom ↩"),
        ("a.html", "<div>" * 5000 + "A <!-- no --><pre><code>x</code></pre>cat.", "A|cat."),
        ("a.html", "<![ odd ]>A cat.", "A cat."),
        ("a.txt", "A full-\ngrown ele-\nphant, full-grown", "A full-grown elephant, full-grown"),
        ("a.txt", "A \x1b[1;32mcat\x1b[0m.", "A cat."),
        ("a.json", '[{"text": "One."},\n {"text": "Two."}]', "One.|Two."),
        ("a.json", '{"id": 1,\n"text": "One."}', "One."),
        (
            "a.tsv",
            'n\ttext\n1\t"Go\n2\tTwo\n3\tstop"\n4\t"Hi," I said',
            '"Go|Two|stop"|"Hi," I said',
        ),
        ("a.tsv", 'n\ttext\n1\t"One\n""two"""\n2\t"Open\n', 'One "two"|"Open'),
        ("a.tsv", 'text\n"Go\nTwo\nsay "no" now', '"Go|Two|say "no" now'),
    ],
    ids=lambda value: ascii(value)[:20],
)
def test_the_prose_is_what_a_reader_sees(tmp_path, name, content, expected):
    assert re.sub(r"\n+", "|", read(save(tmp_path, name, content)).strip()) == expected


def test_a_megabyte_of_open_brackets_is_read(tmp_path):
    assert read(save(tmp_path, "a.md", "[" * 10**6)).strip() == "[" * 10**6


def test_parquet_views_with_nulls(tmp_path):
    column = pa.array([FIRST, None, SECOND], pa.string_view())
    pq.write_table(pa.table({"text": column}), tmp_path / "a.parquet")
    assert read(tmp_path / "a.parquet") == DOCUMENTS


@pytest.mark.parametrize("dictionary", [True, False])
def test_a_tiny_parquet_file_of_huge_values_is_refused_unread(tmp_path, monkeypatch, dictionary):
    monkeypatch.setattr(records, "MAX_RECORD", 100_000)
    path = tmp_path / "a.parquet"
    table = pa.table({"text": ["a" * 300_000] * 32})
    pq.write_table(table, path, compression="zstd", use_dictionary=dictionary)
    tracemalloc.start()
    with pytest.raises(NSCError, match="above the limit"):
        read(path)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < 5_000_000


def test_a_format_takes_one_registration(tmp_path, monkeypatch):
    monkeypatch.setitem(formats.FORMATS, ".srt", None)  # so that it goes again
    formats.reads("subtitles", ".srt")(lambda file: map(str.upper, file.characters()))
    [path] = corpus_files(Corpus(save(tmp_path, "a.srt.gz", gzip.compress(b"Hello.")).parent))
    assert read(path) == "HELLO.\n\n\n"


def test_records_without_the_text_are_counted(tmp_path, caplog):
    path = save(tmp_path, "a.jsonl", '{"id": 1}\n{"text": "A\\u0000cat."}\n{"body": "No."}')
    assert read(path) == "A cat.\n\n\n"
    assert "a.jsonl has 2 records with no 'text'" in caplog.text


def test_latin_1_may_first_show_late_in_a_file(tmp_path):
    path = save(tmp_path, "a.txt", b"word " * 100_000 + b"caf\xe9")
    assert read(path).endswith("word café\n\n\n")


def book(body):
    return (
        "The Project Gutenberg EBook of X\r\n\r\nThis eBook is for anyone.\r\n\r\n"
        "*** START OF THIS PROJECT GUTENBERG EBOOK A LONG\r\nTITLE ***\r\n\r\n"
        f"{body}\r\n\r\nEnd of Project Gutenberg's X\r\n\r\n"
        "*** END OF THIS PROJECT GUTENBERG EBOOK X ***\r\n\r\n" + "The licence.\r\n\r\n" * 99
    )


@pytest.mark.parametrize("block", [600, cleaning.BLOCK])
def test_boilerplate_goes_from_both_ends_of_each_book(tmp_path, monkeypatch, block):
    monkeypatch.setattr(cleaning, "BLOCK", block)
    assert read(save(tmp_path, "two.txt", book(FIRST) + book(SECOND))) == DOCUMENTS
    credited = book("Produced by a\r\nvolunteer\r\n\r\n" + FIRST)
    lines = [json.dumps({"text": text}) for text in (credited, SECOND)]
    assert read(save(tmp_path, "two.jsonl", "\n".join(lines))) == DOCUMENTS


@pytest.mark.parametrize("name", ["moby-dick", "jane-eyre", "barchester-towers", "martin-eden"])
def test_real_books_lose_their_licence_and_keep_their_text(shared_data, name):
    path = shared_data / "gutenberg" / f"{name}.txt.gz"
    text = read(path)
    assert not re.search("(?i)gutenberg-tm|gutenberg literary|small print!|\r", text)
    assert len(text.split()) > 0.97 * len(gzip.decompress(path.read_bytes()).split())


def test_a_folder_or_glob_gives_its_documents_in_order(tmp_path, caplog):
    folder = tmp_path / "mes livres [é]"
    for name in ("b.txt", "sub/a.jsonl.gz", ".git/c.txt", ".d.txt", "cover.jpg", "e.log"):
        save(folder, name, "x")
    (folder / "sub" / "up").symlink_to(folder)

    def names(path):
        return [file.name for file in corpus_files(Corpus(path))]

    assert names(folder) == ["b.txt", "a.jsonl.gz"]
    assert "'cover.jpg', 'e.log'" in caplog.text
    assert names(tmp_path / "*" / "*.log") == ["e.log"]
    for path, message in ((folder / "absent", "does not exist"), (tmp_path / "*/c*", "holds only")):
        with pytest.raises(NSCError, match=message):
            names(path)


def test_the_fingerprint_follows_content_and_not_names(tmp_path):
    first, moved, edited = (save(tmp_path, f"{n}.txt", t) for n, t in enumerate(("a", "a", "b")))
    assert fingerprint(Corpus(first)) == fingerprint(Corpus(moved)) != fingerprint(Corpus(edited))


@pytest.mark.parametrize(
    ("name", "content", "message"),
    [
        ("a.txt.gz", gzip.compress(b"word " * 999)[:-9], "Cannot read"),
        ("a.txt.xz", b"plain text, and not xz", "Cannot read"),
        ("a.doc", b"PK\3\4\0\0\0\0", "not plain text"),
        ("a.docx", b"PK\3\4\0\0\0\0", "not a readable Word file"),
        ("a.pdf", b"%PDF-1.4 cut short", "not a readable PDF"),
        ("a.parquet", b"word", "not a readable Parquet"),
        ("a.jsonl", '{"text": "a"}\n{"text": \n', "not JSON at line 2"),
        ("a.json", '[{"text": "a"},\n\n{"text": "b",}]', "not JSON at line 3"),
        ("a.jsonl", '{"id": 1, "story": "a"}', "'id', 'story'"),
        ("a.jsonl", '{"text": ["a"]}', "holds no text in 'text' at line 1"),
        ("a.csv", "id,text\n1,fine\n2,one, two\n", "more cells at line 3"),
        ("a.csv", 'id,text\n1,"open\n2,lost\n', "opens a quote at line 2"),
    ],
    ids=lambda value: str(value)[:20],
)
def test_a_bad_file_is_named_with_its_fault(tmp_path, name, content, message):
    with pytest.raises(NSCError, match=message) as error:
        read(save(tmp_path, name, content))
    assert name in str(error.value)


@pytest.mark.parametrize(("name", "start"), [("a.jsonl", '{"text": "'), ("a.csv", "text\n")])
def test_a_record_past_the_limit_is_refused_before_its_end(tmp_path, monkeypatch, name, start):
    monkeypatch.setattr(records, "MAX_RECORD", 100_000)
    cut_short = gzip.compress((start + "word " * 200_000).encode())[:-9]
    with pytest.raises(NSCError, match="above the limit of 100,000"):
        read(save(tmp_path, name + ".gz", cut_short))


def test_a_page_past_the_limit_is_refused(tmp_path, monkeypatch):
    monkeypatch.setattr(documents, "MAX_PAGE", 2**20)
    with pytest.raises(NSCError, match="above the limit of 1 MB"):
        read(save(tmp_path, "a.html", "<p>word" * 200_000))


def test_text_without_spaces_is_cut_between_characters(tmp_path, monkeypatch, caplog):
    monkeypatch.setattr(decoding, "CHUNK", 5)
    assert read(save(tmp_path, "a.txt", "語😀é" * 99)).strip() == "語😀é" * 99
    assert not caplog.text


def test_one_long_line_streams(tmp_path):
    path = save(tmp_path, "a.txt.gz", gzip.compress(b"word " * 6_000_000, 1))
    read(save(tmp_path, "imports.txt", "a"))
    tracemalloc.start()
    size = sum(map(len, read_blocks(path, Corpus(path))))
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert size == 30_000_002
    assert peak < 5_000_000


@settings(derandomize=True, deadline=None, max_examples=150)
@given(
    st.lists(
        st.tuples(
            st.text("aé語😀.", min_size=1, max_size=5), st.text(" \t\n\f", min_size=1, max_size=4)
        ),
        min_size=1,
    ),
    st.sampled_from(["utf-8", "utf-16"]),
    st.integers(4, 20),
)
def test_streamed_text_equals_plain_cleaning(tmp_path_factory, parts, encoding, chunk):
    def gap(space):
        return "\n\n\n" if "\f" in space else "\n\n" if space.count("\n") > 1 else " "

    raw = "".join(word + space for word, space in parts).replace("\n", "\r\n")
    expected = "".join(word + gap(space) for word, space in parts)
    path = save(tmp_path_factory.getbasetemp(), "streamed.txt", raw.encode(encoding))
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(decoding, "CHUNK", chunk)
        patch.setattr(cleaning, "BLOCK", 40)
        assert read(path) == expected.rstrip() + "\n\n\n"


PIECES = b'text { } [ ] " : , ; < > <p> <![ & &# \\ud800 ``` \xe9 \xff\xfe *END*'.split()


@settings(derandomize=True, deadline=None, max_examples=200)
@given(
    st.lists(
        st.sampled_from([*PIECES, b"\n", b"\r", b" ", b"\t", b'{"text": "', b'"}']), max_size=20
    ),
    st.sampled_from(["txt", "md", "html", "jsonl", "csv", "tsv", "txt.gz"]),
)
def test_any_bytes_give_clean_text_or_a_message(tmp_path_factory, pieces, suffix):
    with suppress(NSCError):
        text = read(save(tmp_path_factory.getbasetemp(), f"fuzz.{suffix}", b"".join(pieces)))
        assert not re.search(r"  |\r|^\s|\n{4}", text)
