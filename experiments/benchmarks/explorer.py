"""The explorer on Moby Dick in headless Chromium: first paint, and each brush or click.

Both are timed inside the page and end once the frame that shows the answer has been drawn. First
paint starts with the navigation, in a browser context with an empty cache. An interaction starts
with its input event, so it covers the server, the transfer and the drawing. The release serves the
same index.

    python -m experiments.benchmarks.explorer [index.npz]

Without an index it builds one, of the first layer alone, as a deeper one would take many minutes.
"""

import random
import re
import shutil
import subprocess
import sys
from collections import defaultdict
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
from playwright.sync_api import Browser, Page, sync_playwright

from experiments.benchmarks.process import beside, environment
from nsc.options.contexts import Contexts, Corpus
from nsc.options.model import Model
from nsc.options.run import Options
from nsc.pages.explorer.build import Indexing, build_index
from nsc.pages.explorer.index import FILE_NAME, read_index, write_index

BOOK = Path("../shared/data/gutenberg/moby-dick.txt.gz")
MODEL = Model("google-bert/bert-base-cased", pooling="last")
LOADS = 5
ROUNDS = 20

_STOPWATCH = """
let [began, finish] = [0, null];
const arm = () => (window.answered = new Promise((resolve) => (finish = resolve)));
window.arm = () => void arm();
arm();
for (const type of ["pointermove", "pointerup", "keydown"]) {
  addEventListener(type, (event) => (began = event.timeStamp), true);
}
new MutationObserver(() => {
  if (document.body.ariaBusy !== "false") return;
  requestAnimationFrame(() => setTimeout(() => finish(performance.now() - began)));
}).observe(document, { subtree: true, attributeFilter: ["aria-busy"] });
"""


def measure(saved: Path | None = None) -> dict[str, float]:
    with TemporaryDirectory() as folder:
        if saved is None:
            corpus = Corpus(BOOK)
            options = Options(
                corpus=corpus, contexts=Contexts("corpus"), model=MODEL, cache_dir=folder
            )
            write_index(
                build_index(options, Indexing(layer=1))[0], saved := Path(folder, FILE_NAME)
            )
        before, now = (_browse(saved, release) for release in (True, False))
    return {key: ms for name in now for key, ms in beside(name, before[name], now[name]).items()}


def _browse(saved: Path, release: bool) -> dict[str, float]:
    forms = read_index(saved).text.forms
    with _served(saved, release) as url, sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=shutil.which("chromium"))
        paints = []
        for _ in range(LOADS):
            page = _open(browser, url)
            paints.append(page.evaluate("answered"))
            page.close()
        figures = {"first_paint_ms": np.median(paints), "first_paint_worst_ms": max(paints)}
        for shown in (12, 50):
            times = _interact(_open(browser, f"{url}?show={shown}"), forms)
            times["all"] = [each for kind in times.values() for each in kind]
            figures[f"show_{shown}/median_ms"] = np.median(times["all"])
            for kind, values in times.items():
                figures[f"show_{shown}/{kind}_p95_ms"] = np.percentile(values, 95)
    return {name: float(value) for name, value in figures.items()}


@contextmanager
def _served(saved: Path, release: bool) -> Iterator[str]:
    command = [sys.executable, "-P", "-m", "nsc.explore", f"index.path='{saved}'"]
    variables = environment(release)
    with subprocess.Popen(command, env=variables, stdout=subprocess.PIPE, text=True) as server:
        try:
            assert server.stdout
            yield re.findall(r"http\S+", server.stdout.readline())[0]
        finally:
            server.terminate()


def _open(browser: Browser, url: str) -> Page:
    page = browser.new_page(viewport={"width": 1280, "height": 800})
    page.add_init_script(_STOPWATCH)
    page.goto(url)
    return page


def _interact(page: Page, forms: Sequence[str]) -> dict[str, list[float]]:
    """Milliseconds on seeded random targets, so that few answers are remembered."""
    rng, times = random.Random(0), defaultdict(list)
    page.evaluate("answered")

    def point(view: str, across: float) -> tuple[float, float]:
        box = page.locator(view).bounding_box()
        assert box
        return box["x"] + across * min(box["width"], 400), box["y"] + rng.uniform(2, 460)

    def timed(kind: str) -> None:
        times[kind].append(page.evaluate("answered"))
        page.evaluate("arm()")

    page.evaluate("arm()")
    for _ in range(ROUNDS):
        page.fill("#search input", rng.choice(forms))
        page.keyboard.press("Enter")
        timed("search")
        # A search scrolls to its word, and would take the targets out of the window.
        page.evaluate("document.querySelector('#table').scrollTo(0, 0)")
        page.mouse.click(*point("#labels", 0.5))
        timed("cluster")
        page.mouse.click(*point("#cooccurrence", rng.uniform(0.05, 0.95)))
        timed("cell")
        for view in ("membership", "spans"):
            page.mouse.move(*point(f"#{view}", rng.uniform(0.05, 0.4)))
            page.mouse.down()
            page.mouse.move(*point(f"#{view}", rng.uniform(0.6, 0.95)))
            timed(f"{view}_brush")
            page.mouse.up()
            # Letting go repeats the last step of the drag, so it would flatter the figures.
            page.evaluate("answered")
            page.evaluate("arm()")
        page.mouse.click(*point("#cooccurrence", rng.uniform(0.05, 0.95)))
        timed("brushed_cell")
    page.close()
    return dict(times)


if __name__ == "__main__":
    print(measure(*map(Path, sys.argv[1:])))
