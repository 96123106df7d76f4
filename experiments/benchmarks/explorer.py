"""The explorer on Moby Dick in headless Chromium: first paint, and each brush or click.

Both are timed inside the page and end once the frame that shows the answer has been drawn. First
paint starts with the navigation, in a browser context with an empty cache. An interaction starts
with its input event, so it covers the server, the transfer and the drawing. Its CPU time, of
the server and all the browser's processes, stays meaningful on a busy machine.

    python -m experiments.benchmarks.explorer [index.npz]

Without an index it builds one, which takes minutes unless the cache holds the book's states.
"""

import random
import shutil
import sys
import threading
import time
from collections import defaultdict
from pathlib import Path

import numpy as np
from playwright.sync_api import Browser, Page, sync_playwright

from nsc.options.contexts import Contexts, Corpus
from nsc.options.model import Model
from nsc.options.run import Options
from nsc.pages.explorer.build import build_index
from nsc.pages.explorer.index import Index, read_index
from nsc.pages.explorer.indexing import Indexing
from nsc.pages.explorer.server import address, listen, make_server

BOOK = Path("../shared/data/gutenberg/moby-dick.txt.gz")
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
    index = read_index(saved) if saved else _moby_dick()
    server = make_server(index)
    with listen(0) as listener, sync_playwright() as playwright:
        url = address(listener)
        thread = threading.Thread(target=server.run, args=([listener],))
        thread.start()
        try:
            browser = playwright.chromium.launch(executable_path=shutil.which("chromium"))
            paints = []
            for _ in range(LOADS):
                page = _open(browser, url)
                paints.append(page.evaluate("answered"))
                page.close()
            figures = {"first_paint_ms": np.median(paints), "first_paint_worst_ms": max(paints)}
            for shown in (12, 50):
                times, costs = _interact(_open(browser, f"{url}?show={shown}"), index)
                times["all"] = [each for kind in times.values() for each in kind]
                figures[f"show_{shown}/median_ms"] = np.median(times["all"])
                for kind, values in times.items():
                    figures[f"show_{shown}/{kind}_p95_ms"] = np.percentile(values, 95)
                for kind, values in costs.items():
                    figures[f"show_{shown}/{kind}_cpu_p95_ms"] = np.percentile(values, 95)
        finally:
            server.should_exit = True
            thread.join()
    return {name: round(float(value), 1) for name, value in figures.items()}


def _moby_dick() -> Index:
    model = Model("google-bert/bert-base-cased", pooling="last")
    options = Options(corpus=Corpus(BOOK), contexts=Contexts("corpus"), model=model)
    return build_index(options, Indexing(layer=[3, 6, 9]))[0]


def _open(browser: Browser, url: str) -> Page:
    page = browser.new_page(viewport={"width": 1280, "height": 800})
    page.add_init_script(_STOPWATCH)
    page.goto(url)
    return page


def _interact(page: Page, index: Index) -> tuple[dict[str, list[float]], dict[str, list[float]]]:
    """Wall and CPU times on seeded random targets, so that few answers are remembered."""
    rng, times, costs = random.Random(0), defaultdict(list), defaultdict(list)
    assert page.context.browser
    session, spent = page.context.browser.new_browser_cdp_session(), 0.0
    page.evaluate("answered")

    def point(view: str, across: float) -> tuple[float, float]:
        box = page.locator(view).bounding_box()
        assert box
        return box["x"] + across * min(box["width"], 400), box["y"] + rng.uniform(2, 460)

    def lap() -> float:
        nonlocal spent
        processes = session.send("SystemInfo.getProcessInfo")["processInfo"]
        before, spent = spent, time.process_time() + sum(each["cpuTime"] for each in processes)
        return 1000 * (spent - before)

    def timed(kind: str) -> None:
        times[kind].append(page.evaluate("answered"))
        costs[kind].append(lap())
        page.evaluate("arm()")

    page.evaluate("arm()")
    lap()
    for _ in range(ROUNDS):
        page.fill("#search input", rng.choice(index.text.forms))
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
            end = point(f"#{view}", rng.uniform(0.6, 0.95))
            lap()
            page.mouse.move(*end)
            timed(f"{view}_brush")
            page.mouse.up()
            # Letting go repeats the last step of the drag, so it would flatter the figures.
            page.evaluate("answered")
            page.evaluate("arm()")
            lap()
        page.mouse.click(*point("#cooccurrence", rng.uniform(0.05, 0.95)))
        timed("brushed_cell")
    page.close()
    return dict(times), dict(costs)


if __name__ == "__main__":
    print(measure(*map(Path, sys.argv[1:])))
