import pytest


@pytest.fixture
def show(browser, tmp_path):
    """Open a page from a file. It must raise no error and ask the network for nothing."""
    problems = []
    page = browser.new_page(viewport={"width": 1280, "height": 800})
    page.set_default_timeout(20_000)
    page.on("pageerror", lambda error: problems.append(error.stack))
    page.on("console", lambda line: line.type == "error" and problems.append(line.text))
    page.on("dialog", lambda dialog: (problems.append(dialog.message), dialog.dismiss()))
    page.on("request", lambda sent: sent.url.startswith("http") and problems.append(sent.url))

    def open_page(html):
        path = tmp_path / "page.html"
        path.write_text(html, encoding="utf-8")
        page.goto(path.as_uri())
        return page

    yield open_page
    page.close()
    assert not problems
