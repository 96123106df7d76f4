"""The report where Chromium on a file cannot vouch for it: inside MLflow, and in Firefox."""

import json
import shutil
import socket
import subprocess
import time
from contextlib import contextmanager
from itertools import count
from xml.etree import ElementTree

import pytest
from PIL import Image
from playwright.sync_api import expect

from nsc.pages.report.page import render_report
from nsc.taxonomy.export import to_dot, to_turtle
from nsc.tracking.runs import start_run
from nsc.tracking.server import serve
from tests.pages.report.planted import planted

PATIENCE = 240
"""Seconds after which a program that has not answered counts as broken."""


@pytest.fixture(scope="module")
def result():
    return planted(["food", "fruit", "crème"], [("food", "fruit"), ("food", "crème")])


@pytest.fixture
def report(result, tmp_path):
    (tmp_path / "report.html").write_text(render_report(result), encoding="utf-8")
    return tmp_path / "report.html"


def test_mlflow_opens_on_the_leading_metric_and_its_viewer_works(browser, result, report, tmp_path):
    with start_run(f"sqlite:///{tmp_path}/mlflow.db", "nsc", "planted", {}) as run:
        run.log_figures({"arcs": 0.321, "edge_f1": 0.875})
        run.log_files([report])
    with serve(run.store, port=0) as server:
        page = browser.new_page(viewport={"width": 1280, "height": 800})
        page.set_default_timeout(PATIENCE * 1000)
        page.goto(server.page("nsc"))
        page.get_by_role("link", name="planted").wait_for()
        expect(page.get_by_role("gridcell", name="0.875")).to_be_in_viewport(ratio=0.9)
        expect(page.get_by_role("gridcell", name="0.321")).to_have_count(0)
        assert page.get_by_role("grid").bounding_box()["width"] > 900

        page.goto(
            f"{server.url}/#/experiments/{run.experiment_id}/runs/{run.id}/artifacts/report.html"
        )
        frame = page.frame_locator("iframe[src^='blob:']")
        frame.locator('[data-node="2"]').click()
        expect(frame.locator("#evidence h2")).to_be_in_viewport()
        frame.get_by_role("button", name="food (drawn)").click()
        expect(frame.locator(".verdict")).to_contain_text(
            "“food” is drawn as the parent of “crème”"
        )
        expect(frame.locator(".verdict")).to_be_in_viewport(ratio=1)
        page.keyboard.press("Escape")
        frame.get_by_title("Save graph.dot").click()
        expect(frame.locator("dialog textarea")).to_have_value(to_dot(result.graph))
        frame.locator("dialog").get_by_role("button", name="Close").click()
        frame.get_by_title("Save graph.png").click()
        assert (
            frame.locator("dialog img").evaluate("i => i.decode().then(() => i.naturalWidth)") > 300
        )
        page.close()


def eventually(get):
    for _ in range(PATIENCE * 10):
        if found := get():
            return found
        time.sleep(0.1)
    pytest.fail("Firefox did not answer")


@contextmanager
def firefox(folder):
    """A function that sends Marionette commands. Playwright drives only its own build."""
    program = shutil.which("firefox-esr") or shutil.which("firefox")
    if not program:
        pytest.skip("firefox is not on PATH")
    preferences = {
        "marionette.port": 0,
        "browser.download.folderList": 2,
        "browser.download.dir": str(folder),
        "browser.download.alwaysOpenPanel": False,
        "browser.download.viewableInternally.enabledTypes": "",
    }
    profile = folder / "profile"
    profile.mkdir()
    lines = (
        f"user_pref({json.dumps(key)}, {json.dumps(to)});\n" for key, to in preferences.items()
    )
    (profile / "user.js").write_text("".join(lines))
    line, port = (
        [program, "--headless", "--marionette", "--profile", profile],
        profile / "MarionetteActivePort",
    )
    with subprocess.Popen(line, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL) as process:
        try:
            address = ("127.0.0.1", int(eventually(lambda: port.exists() and port.read_text())))
            with (
                socket.create_connection(address, PATIENCE) as link,
                link.makefile("rb") as replies,
            ):
                numbers = count()

                def receive():
                    return json.loads(
                        replies.read(int(b"".join(iter(lambda: replies.read(1) or b":", b":"))))
                    )

                def send(command, **arguments):
                    body = json.dumps(
                        [0, next(numbers), f"WebDriver:{command}", arguments]
                    ).encode()
                    link.sendall(b"%d:%s" % (len(body), body))
                    _, _, error, answer = receive()
                    assert not error, error
                    return answer

                receive()
                send("NewSession")
                yield send
        finally:
            process.terminate()


def test_firefox_saves_every_export(result, report, tmp_path):
    with firefox(tmp_path) as send:
        send("Navigate", url=report.as_uri())

        def saved(name):
            send(
                "ExecuteScript",
                script=f"document.querySelector('[title=\"Save {name}\"]').click()",
                args=[],
            )
            file = tmp_path / name
            return eventually(lambda: file.exists() and file.stat().st_size and file)

        assert saved("graph.dot").read_text("utf-8") == to_dot(result.graph)
        assert saved("graph.ttl").read_text("utf-8") == to_turtle(result.graph)
        for name in ("graph", "scores"):
            with Image.open(saved(f"{name}.png")) as picture:
                colours = picture.convert("RGB").getcolors(2**24)
                drawing = ElementTree.parse(saved(f"{name}.svg")).getroot()
                assert set(result.terms) <= set(drawing.itertext())
                assert picture.width == pytest.approx(3 * float(drawing.get("width")), rel=0.02)
                assert len(colours) > 50
