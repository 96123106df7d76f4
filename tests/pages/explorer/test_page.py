"""Every interaction in a real browser, checked against plain counts of the same index."""

import re
from collections import Counter
from dataclasses import replace
from urllib.parse import parse_qsl, urlsplit

import pytest
from playwright.sync_api import expect

from nsc.pages.explorer.index import Layer
from tests.pages.explorer.counting import Counts, random_index

PAD = 8  # pixels left blank at the sides of a view


class Explorer:
    """The page, as a user handles it."""

    def __init__(self, page, url):
        self.page, self.url = page, url

    def open(self, query=""):
        self.page.goto(f"{self.url}?{query}")
        return self.settle()

    def settle(self):
        self.page.wait_for_selector("body[aria-busy=false]")
        return self

    def click(self, selector):
        self.page.click(selector)
        self.settle()

    def press(self, *keys):
        for key in keys:
            self.page.keyboard.press(key)
            self.settle()

    def texts(self, selector):
        return self.page.locator(selector).all_text_contents()

    def each(self, selector, expression):
        return self.page.eval_on_selector_all(selector, f"all => all.map(e => {expression})")

    @property
    def address(self):
        return dict(parse_qsl(urlsplit(self.page.evaluate("location.href")).query))

    @property
    def rows(self):
        return self.each("#labels button", "Number(e.value)")

    def point(self, view, cluster, share):
        box, rows = self.page.locator(view).bounding_box(), self.rows
        inner = box["width"] - PAD - (1 if view == "#cooccurrence" else PAD)
        y = box["y"] + box["height"] * (rows.index(cluster) + 0.5) / len(rows)
        return box["x"] + PAD + share * inner, y

    def drag(self, view, cluster, start, stop):
        self.page.mouse.move(*self.point(view, cluster, start))
        self.page.mouse.down()
        self.page.mouse.move(*self.point(view, cluster, stop), steps=2)
        self.page.mouse.up()
        self.settle()

    def click_cell(self, left, right, within=0.5):
        share = (self.rows.index(right) + within) / len(self.rows)
        self.page.mouse.click(*self.point("#cooccurrence", left, share))
        self.settle()

    def search(self, word):
        self.page.fill("#search input", word)
        self.press("Enter")

    def tooltip(self, point):
        self.page.mouse.move(*point)
        return self.page.inner_text(".tooltip")

    def bars(self, layer="bars"):
        """Each row's bar heights, from left to right."""
        paths = self.each(f"#cooccurrence .{layer}", "e.getAttribute('d')")
        return [[float(height) for height in re.findall(r"v-([\d.]+)", path)] for path in paths]

    def lit(self):
        """The marked words of every sentence, once all of them are shown whole."""
        while self.page.is_visible("#more"):
            shown = self.page.locator("#sentences li").count()
            self.page.click("#more")
            expect(self.page.locator("#sentences li")).not_to_have_count(shown)
        self.each("#sentences .gap", "e.isConnected && e.click()")
        return [word.lower() for word in self.texts("#sentences mark")]


@pytest.fixture(scope="module")
def session(browser, serve, sample_index):
    page = browser.new_page(viewport={"width": 1280, "height": 800})
    problems = []
    page.on("pageerror", lambda error: problems.append(error))
    page.on(
        "request",
        lambda r: r.url.startswith(("http://127.0.0.1", "blob:")) or problems.append(r.url),
    )
    with serve(sample_index) as url:
        yield Explorer(page, url), problems
        page.close()


@pytest.fixture
def explorer(session):
    opened, problems = session
    yield opened.open()
    assert not problems


@pytest.fixture(scope="module")
def counts(sample_index):
    return Counts(sample_index.text, sample_index.layers[9].labels)


@pytest.fixture(scope="module")
def pair(counts):
    """The commonest adjacent pair among the clusters that the page opens on."""
    pairs = counts.pairs()
    return max(
        (key for key in pairs if max(key[:2]) < 12 and not key[2]), key=lambda k: len(pairs[k])
    )


def words_of(matches):
    return [word for _, left, right in matches for word in left.words + right.words]


def assert_bars(explorer, layer, drawn, scaled_to):
    rows = explorer.rows
    for left, heights, full in zip(rows, explorer.bars(layer), explorer.bars(), strict=True):
        values = [value for right in rows for value in drawn[left][right] if value]
        most = max(value for right in rows for value in scaled_to[left][right])
        assert heights == pytest.approx([value / most * max(full) for value in values], abs=0.7)


def test_it_opens_on_a_readable_subset_that_fits_the_window(explorer, counts):
    distinct = Counter(cluster for _, cluster in counts.membership)
    assert explorer.address == {"layer": "9"}
    assert explorer.texts("#labels .hint") == [f"#{c} · {distinct[c]} words" for c in range(12)]
    assert [distinct[c] for c in range(20)] == sorted(distinct.values(), reverse=True)
    for cluster, label in enumerate(explorer.texts("#labels .name")):
        assert all((word.lower(), cluster) in counts.counts for word in label.split(" · "))
    assert_bars(explorer, "bars", counts.grid(20), counts.grid(20))
    overflow = "[e.scrollWidth - e.clientWidth, e.scrollHeight - e.clientHeight]"
    assert explorer.each("html, #table", overflow) == [[0, 0], [0, 0]]
    boxes = explorer.each("#labels, #table > svg", "e.getBoundingClientRect()")
    assert len({(box["top"], box["height"]) for box in boxes}) == 1


def test_tooltips_give_the_counts(explorer, counts, pair):
    left, right, _ = pair
    singles = sum(span.cluster == left and len(span.words) == 1 for span in counts.spans)
    assert f"{singles} spans of length 1" in explorer.tooltip(explorer.point("#spans", left, 0.05))
    assert "50% to 55%" in explorer.tooltip(explorer.point("#membership", left, 0.52))
    cell = explorer.point("#cooccurrence", left, (right + 0.5) / 12)
    assert f"{len(counts.pairs()[pair])} times directly" in explorer.tooltip(cell)


def test_brushing_membership_overlays_its_words_everywhere(explorer, counts):
    explorer.drag("#membership", 1, 0.02, 0.68)
    members = (1, 0, 0.7)
    selected = counts.selected(*members)
    homes = Counter(cluster for word, cluster in counts.membership if word in selected)
    assert len(homes) > 1
    assert explorer.address["members"] == "1,0,0.7"
    assert explorer.texts("#membership .tally") == [str(homes[c]) for c in range(12) if homes[c]]
    overlaid = explorer.each("#membership .overlay", "Number(e.parentNode.dataset.row)")
    assert overlaid == [c for c in range(12) if homes[c]]
    assert_bars(explorer, "overlay", counts.grid(20, members), counts.grid(20))
    assert {word.lower() for word in explorer.each(".words > *", "e.firstChild.data")} <= selected

    explorer.drag("#membership", 1, 0.3, 0.3)
    assert "members" not in explorer.address
    assert not explorer.texts("#table .overlay")


def test_brushing_span_lengths_filters_its_row_and_column(explorer, counts):
    cluster = Counter(s.cluster for s in counts.spans if len(s.words) > 1 and s.cluster < 12)
    cluster = cluster.most_common(1)[0][0]
    before = explorer.bars()
    explorer.drag("#spans", cluster, 0.95, 0.2)
    assert explorer.address["lengths"] == f"{cluster},2,8"
    whole, filtered = counts.grid(20), counts.grid(20, lengths=(cluster, 2, 8))
    for left, heights in enumerate(explorer.bars()):
        most = max(map(max, (filtered if left == cluster else whole)[left][:12]))
        values = [value for cell in filtered[left][:12] for value in cell if value]
        assert heights == pytest.approx([v / most * max(before[left]) for v in values], abs=0.7)
    long = [s for s in counts.spans if s.cluster == cluster and len(s.words) > 1]
    assert explorer.lit() == [word for span in long for word in span.words]

    explorer.click(".brushes button")
    assert explorer.bars() == before


def test_a_cell_and_a_spacing_list_their_sentences(explorer, counts, pair):
    left, right, _ = pair
    matches = counts.pairs()[pair]
    explorer.click_cell(left, right)
    assert explorer.texts("#sentence-count") == [f"{len({m[0] for m in matches})} sentences"]
    assert explorer.lit() == words_of(matches)
    # Every word is drawn under its own cluster, and spans of several words are bracketed.
    shown = explorer.each(
        "#sentences li:first-child .span",
        "[+e.dataset.cluster, [...e.children].map(w => w.textContent.toLowerCase()),"
        " getComputedStyle(e).backgroundImage != 'none']",
    )
    assert shown == [[*span, len(span.words) > 1] for span in counts.sentences[matches[0][0]]]

    explorer.click(".spacings button:text-is('2')")
    assert explorer.address["pair"] == f"{left},{right},2"
    assert explorer.texts("#sentence-count")[0].startswith(
        f"{len({m[0] for m in counts.pairs()[left, right, 2]})} sentence"
    )
    explorer.click_cell(left, right, within=0.84)
    assert explorer.address["pair"] == f"{left},{right},4"


def test_sentences_honour_both_brushes(explorer, counts, pair):
    left, right, _ = pair
    explorer.click_cell(left, right)
    explorer.drag("#membership", left, 0.97, 0.97)
    members, lengths = (left, 0.95, 1), (left, 1, 1)
    assert explorer.lit() == words_of(counts.pairs(members)[pair]) != words_of(counts.pairs()[pair])
    explorer.drag("#spans", left, 0.05, 0.05)
    assert explorer.lit() == words_of(counts.pairs(members, lengths)[pair])


def test_glyphs_of_other_clusters_can_be_hidden(explorer, pair):
    def with_glyphs():
        drawn = "getComputedStyle(e, '::after').display != 'none' && e.parentNode.dataset.cluster"
        return {int(cluster) for cluster in explorer.each("#sentences .word", drawn) if cluster}

    explorer.click_cell(*pair[:2])
    assert with_glyphs() > set(pair[:2])
    explorer.click("#glyphs")
    assert with_glyphs() == set(pair[:2])


def test_choosing_the_layer_and_the_number_of_clusters(explorer, sample_index):
    explorer.click("#labels button[value='2']")
    explorer.click("#layers button:text-is('3')")
    explorer.page.select_option("#show", "20")
    explorer.settle()
    assert explorer.address == {"layer": "3", "show": "20"}
    assert explorer.rows == list(range(20))
    grid = Counts(sample_index.text, sample_index.layers[3].labels).grid(20)
    assert_bars(explorer, "bars", grid, grid)


def test_searching_shows_a_words_clusters_and_sentences(explorer, counts):
    explorer.page.type("#search input", "pla")
    expect(explorer.page.locator("#suggestions option").first).to_have_attribute("value", "plant")
    explorer.search("PLANT")
    homes = {c: count for (word, c), count in counts.counts.items() if word == "plant"}
    listed = explorer.each(
        ".places button", "[+e.firstChild.dataset.cluster, +e.lastChild.textContent]"
    )
    assert dict(listed) == homes
    assert len(homes) > 1
    assert set(explorer.each("#membership .found", "+e.parentNode.dataset.row")) == set(homes)
    assert explorer.lit() == ["plant"] * sum(homes.values())

    explorer.click(".places button:last-child")
    assert explorer.lit() == ["plant"] * listed[-1][1]
    word = explorer.texts("#sentences span.word")[0]
    explorer.click("#sentences span.word")
    assert explorer.page.input_value("#search input") == word
    assert set(explorer.lit()) == {word.lower()}
    explorer.search("zeppelin")
    assert "does not hold this word" in explorer.page.inner_text("#selection")


def test_a_suggested_pairing_opens_its_phrases(explorer):
    example = explorer.texts(".pairings .name")[0].split(" · ")[0]
    explorer.click(".pairings button")
    assert explorer.texts(".phrases > *")[0].startswith(example)
    assert explorer.page.is_visible("#cooccurrence .chosen")


def test_the_address_restores_the_page_and_back_undoes_a_step(explorer, pair):
    explorer.drag("#membership", pair[0], 0.52, 0.99)
    explorer.click_cell(*pair[:2])
    explorer.click("#glyphs")
    before = explorer.page.inner_text("main"), explorer.bars("overlay")
    explorer.page.reload()
    assert (explorer.settle().page.inner_text("main"), explorer.bars("overlay")) == before
    explorer.page.go_back()
    expect(explorer.page.locator("#glyphs")).not_to_be_checked()
    explorer.click("#clear")
    assert explorer.texts("#selection-title") == ["Where to start"]


@pytest.mark.parametrize(
    ("query", "reason"), [("layer=4", "not indexed"), ("layer=3&pair=0,77,0", "no cluster 77")]
)
def test_an_address_from_another_index_says_why_and_shows_the_start(explorer, query, reason):
    explorer.open(query)
    assert reason in explorer.page.inner_text("#notice")
    assert len(explorer.rows) == 12


def test_everything_works_by_keyboard(explorer, counts, pair):
    left, right, _ = pair
    explorer.page.focus("#labels button:last-child")
    explorer.press("Enter")
    assert explorer.texts("#selection-title")[0].startswith("Cluster 11: ")
    explorer.press("Tab", *["ArrowUp"] * (11 - left), "ArrowLeft", "ArrowLeft", "Shift+ArrowRight")
    assert explorer.page.is_visible("#brush-keys")
    assert explorer.address["members"] == f"{left},0.7,1"
    explorer.press("Tab", "ArrowRight")
    assert explorer.address["lengths"] == f"{left},1,2"
    explorer.press("Tab", *["ArrowRight"] * right, "0")
    assert "directly" in explorer.texts("#spoken")[0]
    assert explorer.lit() == words_of(counts.pairs((left, 0.7, 1), (left, 1, 2))[pair])
    explorer.page.focus("#spans")
    explorer.press("Delete")
    assert "lengths" not in explorer.address
    explorer.press("Escape", "/", *"map", "Enter")
    assert explorer.address == {"layer": "9", "word": "map"}


def test_following_a_cluster_and_a_word_through_the_layers(explorer, sample_index):
    def columns():
        found = {}
        for label in explorer.each("#flow [role=button]", "e.ariaLabel"):
            cluster, layer, count = re.match(
                r"Cluster (\d+) at layer (\d+).*\n(\d+)", label
            ).groups()
            found.setdefault(int(layer), {})[int(cluster)] = int(count)
        return found

    text, layers = sample_index.text, sample_index.layers
    explorer.click("#views [value=layers]")
    assert columns()[9] == {c: (layers[9].labels == c).sum() for c in range(12)}
    explorer.click("#flow [aria-label^='Cluster 0 at layer 6'] text")
    assert explorer.address == {"view": "layers", "layer": "6", "cluster": "0"}
    for layer, column in columns().items():
        assert (
            column.items() <= Counter(layers[layer].labels[layers[6].labels == 0].tolist()).items()
        )

    explorer.search("plant")
    paths = [
        layer.labels[text.words == text.vocabulary["plant"]].tolist() for layer in layers.values()
    ]
    assert columns() == dict(zip(layers, map(Counter, paths), strict=True))
    moves = sum(len(set(zip(*paths[step : step + 2], strict=True))) for step in (0, 1))
    assert explorer.page.locator("#flow .ribbon").count() == moves
    with explorer.page.expect_download() as download:
        explorer.page.click("#flow-export button:text-is('SVG')")
    assert "Layer 6" in download.value.path().read_text()


def test_the_hierarchy_shows_the_graph_over_clusters(explorer, sample_index):
    explorer.click("#views [value=hierarchy]")
    assert explorer.page.locator("#hierarchy .node image").count() == 20
    assert explorer.page.locator("#hierarchy .arc").count() == len(sample_index.layers[9].arcs) > 0
    explorer.click("#hierarchy .node[data-node='15'] text")
    assert set(explorer.each("#sentences mark", "e.parentNode.dataset.cluster")) == {"15"}
    explorer.click("#views [value=clusters]")
    assert explorer.rows == [*range(12), 15]


def test_a_brush_follows_its_cluster_to_either_side_and_spares_other_clusters(
    explorer, counts, pair
):
    left, right, _ = pair
    explorer.drag("#membership", right, 0.97, 0.97)
    explorer.click(f"#labels [value='{left}']")
    assert explorer.lit() == [
        w for span in counts.spans if span.cluster == left for w in span.words
    ]
    explorer.click_cell(left, right)
    explorer.click(".spacings button:text-is('0')")
    matches = counts.pairs((right, 0.95, 1))[pair]
    assert explorer.lit() == words_of(matches)
    assert f"of {len(counts.pairs()[pair])} without" in explorer.page.inner_text("#selection")


def test_no_label_is_cut_and_the_keys_cover_nothing(explorer):
    names = "#labels .name, .choice .name, #selection-title"
    for query in ("", "pair=0,1,0", "word=plant", "cluster=1"):
        explorer.open(query)
        assert not any(explorer.each(names, "e.scrollWidth > e.clientWidth"))
    assert all(" · " in label for label in explorer.texts("#labels .name")[:4])
    explorer.page.focus("#labels [value='1']")
    explorer.press("Tab")
    guide, keys = (explorer.page.locator(part).bounding_box() for part in (".guide", "#brush-keys"))
    assert guide["y"] + guide["height"] <= keys["y"] <= 800 - keys["height"]


def test_the_browsers_shortcuts_are_left_alone(explorer):
    explorer.open("layer=9&cluster=1&lengths=1,3,4&members=1,0.3,0.6")
    before = explorer.address
    taken = """([e, key, held]) => !document.querySelector(e).dispatchEvent(
        new KeyboardEvent("keydown", {key, [held]: true, bubbles: true, cancelable: true}))"""
    for element in ("#membership", "#spans", "#cooccurrence", "#labels > *"):
        for keys in (["ArrowLeft", "altKey"], ["2", "ctrlKey"], ["ArrowUp", "metaKey"]):
            assert not explorer.page.evaluate(taken, [element, *keys])
    assert explorer.settle().address == before


def test_the_keyboard_starts_at_the_selection_and_gets_tooltips(explorer, counts):
    def tooltip():
        assert explorer.page.is_visible(".tooltip")
        return explorer.page.inner_text(".tooltip")

    explorer.page.focus("#labels [value='0']")
    explorer.press(*["ArrowDown"] * 3, "Enter")
    assert tooltip().startswith("Cluster 3: ")
    explorer.press("Tab")
    assert tooltip().startswith("Cluster 3: ")
    explorer.press("Tab")
    singles = sum(span.cluster == 3 and len(span.words) == 1 for span in counts.spans)
    assert f"{singles} spans of length 1" in tooltip()
    explorer.press("Tab", "ArrowRight", "1")
    assert explorer.address["pair"] == "3,1,1"
    assert f"\n{counts.grid(20)[3][1][1]} time" in tooltip()

    explorer.open("view=layers&cluster=3")
    explorer.page.focus("#flow [tabindex='0']")
    explorer.press("ArrowLeft")
    assert re.match(r"Cluster \d+ at layer 6", tooltip())
    explorer.press("ArrowLeft")
    assert " at layer 3:" in tooltip().split("\n")[0]
    explorer.open("view=layers&layer=6")
    explorer.page.focus("#flow [tabindex='0']")
    explorer.press("ArrowDown")
    second = re.match(r"Cluster (\d+) at layer 6", tooltip())[1]
    explorer.press("ArrowUp")
    first = re.match(r"Cluster (\d+) at layer 6", tooltip())[1]
    explorer.press(" ")
    assert explorer.address["cluster"] == first != second


def test_a_double_click_is_one_click(explorer, pair):
    left, right, _ = pair
    for point, key, value in [
        (explorer.point("#cooccurrence", left, (right + 0.84) / 12), "pair", f"{left},{right},0"),
        (explorer.point("#spans", 2, 0.05), "lengths", "2,1,1"),
        (explorer.point("#labels", 4, 0.5), "cluster", "4"),
    ]:
        explorer.page.mouse.dblclick(*point, delay=60)
        assert explorer.settle().address[key] == value


@pytest.mark.parametrize("box", ["#search input", "#hierarchy input"])
def test_escape_in_a_search_box_only_empties_it(explorer, box):
    explorer.open("layer=9&view=hierarchy&cluster=2&lengths=2,1,1")
    before = explorer.address
    explorer.page.type(box, "pla")
    explorer.press("Escape")
    assert (explorer.page.input_value(box), explorer.address) == ("", before)


def test_escape_in_the_search_does_not_widen_the_selection(explorer):
    explorer.search("plant")
    explorer.click(".places button:last-child")
    explorer.page.focus("#search input")
    explorer.press("Escape")
    assert explorer.address == {"layer": "9"}


def test_the_hierarchy_opens_legibly_and_a_lit_node_keeps_the_search(explorer):
    explorer.open("view=hierarchy&word=plant")
    sizes = explorer.each(".node > text", "e.getAttribute('font-size') * e.getScreenCTM().a")
    assert min(sizes) >= 10.99
    assert explorer.texts("#hierarchy .status") == [""]
    lit = explorer.each(".node.found", "e.dataset.node")
    explorer.click(f".node[data-node='{lit[0]}'] > text")
    assert (explorer.address["word"], explorer.address["cluster"]) == ("plant", lit[0])
    assert set(explorer.lit()) == {"plant"}
    explorer.click(".node:not(.found) > text")
    assert "word" not in explorer.address


def test_across_layers_follows_the_brush_and_keeps_its_tooltip_off_the_sentences(explorer, counts):
    sizes = {c: [len(s.words) for s in counts.spans if s.cluster == c] for c in range(20)}
    cluster = next(c for c in sizes if 1 in sizes[c] and max(sizes[c]) > 1)
    explorer.open(f"view=layers&cluster={cluster}&lengths={cluster},1,1")
    title = explorer.page.inner_text("#flow-title")
    assert "brushed" in title and f": {sizes[cluster].count(1)} occurrence" in title
    explorer.page.focus("#flow [tabindex='0']")
    explorer.press("ArrowLeft", "ArrowRight")
    tip, sentences = (explorer.page.locator(one).bounding_box() for one in (".tooltip", "aside"))
    assert tip["x"] + tip["width"] <= sentences["x"]


def test_the_focus_stays_in_the_panel_when_its_button_goes(explorer):
    explorer.open("word=the")
    shown = len(explorer.texts("#sentences li"))
    explorer.page.focus("#more")
    explorer.press("Enter")
    expect(explorer.page.locator("#sentences li").nth(shown)).to_be_focused()
    explorer.page.focus("#clear")
    explorer.press("Enter")
    expect(explorer.page.locator("#selection-title")).to_be_focused()


def test_what_is_found_or_selected_among_fifty_clusters_is_in_view(browser, serve):
    def in_view(selector, frame):
        outer = page.locator(frame).bounding_box()
        return [
            outer["x"] <= box["left"] <= box["right"] <= outer["x"] + outer["width"]
            and outer["y"] <= box["top"] <= box["bottom"] <= outer["y"] + outer["height"]
            for box in explorer.each(selector, "e.getBoundingClientRect()")
        ]

    index = random_index(0, k=50, content="old sea rope " * 100 + "needle old needle")
    labels = index.layers[1].labels.copy()
    labels[-3:] = 47, 0, 49
    flat = Layer(labels, 1.0, tuple((0, child, 1.0) for child in range(1, 50)))
    page = browser.new_page(viewport={"width": 1280, "height": 800})
    with serve(replace(index, layers={1: flat})) as url:
        explorer = Explorer(page, url).open("show=50")
        page.evaluate("document.querySelector('#table').scrollLeft = 500")
        explorer.search("needle")
        assert in_view("#membership .found", "#table") == [True, True]
        explorer.open("view=hierarchy")
        assert in_view(".node", ".graph-view") == [True] * 50
        for _ in range(6):
            page.click("#hierarchy [aria-label='Zoom in']")
        explorer.search("needle")
        assert sorted(explorer.each(".node.found", "+e.dataset.node")) == [47, 49]
        assert in_view(".node.found", ".graph-view") == [True, True]
        page.click("#hierarchy button:text-is('Fold')")
        explorer.click(".places button:last-child")
        assert in_view(".node.selected.found", ".graph-view") == [True]
    page.close()


def test_an_index_of_one_layer_works_in_every_view(session, serve, run_explore):
    opened, problems = session
    index = run_explore("one-layer", "layer=6", "k=8")
    labels = index.layers[6].labels
    with serve(index) as url:
        explorer = Explorer(opened.page, url).open()
        assert explorer.texts("#layers button") == ["6"]
        grid = Counts(index.text, labels).grid(8)
        assert_bars(explorer, "bars", grid, grid)
        explorer.click("#views [value=layers]")
        assert "Only one layer" in explorer.page.inner_text("#flow-hint")
        assert len(explorer.texts("#flow .stop")) == 8
        explorer.page.focus("#flow [tabindex='0']")
        explorer.press("ArrowLeft", "ArrowRight", "ArrowDown", "Enter")
        assert f"{(labels == 1).sum():,} occurrences" in explorer.page.inner_text("#flow-title")
        explorer.click("#views [value=hierarchy]")
        assert explorer.each(".node.selected", "+e.dataset.node") == [1]
        assert not explorer.page.is_visible("#notice")
    assert not problems


def test_all_glyphs_differ_without_colour(browser, serve):
    page = browser.new_page()
    with serve(random_index(0, k=100)) as url:
        images = (
            Explorer(page, url).open("view=hierarchy").each(".node image", "e.getAttribute('href')")
        )
    page.close()
    assert len({re.sub(r"%23\w{6}", "", image) for image in images}) == 100


def test_markup_stays_text(browser, serve):
    markup = '<img src=x onerror="alert(1)"> <b>bold</b> &amp; </script>'
    page = browser.new_page(bypass_csp=True)
    with serve(random_index(0, k=3, content=markup, title=markup)) as url:
        explorer = Explorer(page, url)
        for view in ("hierarchy", "layers", "clusters"):
            explorer.open(f"view={view}&word=<")
            explorer.each("#sentences .gap", "e.isConnected && e.click()")
            assert explorer.texts("#sentences li") == explorer.texts("#title") == [markup]
            explorer.search(markup)
            assert explorer.texts("#selection-title") == [f"“{markup}”"]
            assert not page.locator("body :is(img, b, script)").count()
    page.close()
