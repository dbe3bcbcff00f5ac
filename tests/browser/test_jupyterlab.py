"""Open the downloadable archive's chapters in JupyterLab, in Chromium."""

import json
import os
import re
import secrets
import shutil
import subprocess
import sys
import time
from pathlib import Path
from urllib.parse import unquote, urlsplit

import nbformat
import pytest
from _ext.download_archive import ARCHIVE_NAME, write_archive
from playwright.sync_api import expect

ROOT = Path(__file__).parents[2]
CHAPTERS = sorted(path.name for path in (ROOT / "notebooks").glob("*.ipynb"))
TIMEOUT_SECONDS = 300  # covers a chapter's run with an empty compilation cache

# By default, JupyterLab renders only the cells in the viewport.
NOTEBOOK_SETTINGS = {"windowingMode": "none"}
RENDERED_MARKDOWN = ".jp-Notebook:visible .jp-RenderedMarkdown"
RAW_MARKUP = re.compile(r"\{[\w:-]+\}|\([\w-]+\)=|:::|\$|\\[a-zA-Z]|\]\(|\*\*")
GET_PROSE = """blocks => blocks.map(block => {
  const copy = block.cloneNode(true);
  copy.querySelectorAll("pre, code, mjx-container").forEach(element => element.remove());
  return copy.textContent;
}).join("\\n")"""

expect.set_options(timeout=1000 * TIMEOUT_SECONDS)


def wait_until(condition):
    deadline = time.monotonic() + TIMEOUT_SECONDS
    while not condition():
        assert time.monotonic() < deadline, f"timed out after {TIMEOUT_SECONDS} s"
        time.sleep(0.2)


@pytest.fixture(scope="session")
def book_directory(tmp_path_factory):
    """The unpacked archive. Tests may save notebooks here."""
    directory = tmp_path_factory.mktemp("archive")
    shutil.unpack_archive(write_archive(ROOT, directory), directory)
    return directory / ARCHIVE_NAME


@pytest.fixture(scope="session")
def server(book_directory, tmp_path_factory):
    """The ``url`` and ``token`` of a JupyterLab that ignores the user's configuration."""
    state = tmp_path_factory.mktemp("jupyter")
    settings = (
        state / "lab/user-settings/@jupyterlab/notebook-extension/tracker.jupyterlab-settings"
    )
    settings.parent.mkdir(parents=True)
    settings.write_text(json.dumps(NOTEBOOK_SETTINGS))
    token = secrets.token_hex()
    environment = os.environ | {
        "JUPYTER_CONFIG_DIR": str(state),
        "JUPYTER_RUNTIME_DIR": str(state),
        "JUPYTER_TOKEN": token,
    }
    command = [sys.executable, "-m", "jupyterlab", "--no-browser", "--allow-root", "--port=0"]
    # The default extension manager would query PyPI.
    command += ["--LabApp.extension_manager=readonly"]
    command += ["--ip=127.0.0.1", "--expose-app-in-browser", "--log-level=ERROR"]
    with subprocess.Popen(command, cwd=book_directory, env=environment) as process:
        try:
            # The server writes this file after its JSON file.
            wait_until(lambda: any(state.glob("jpserver-*-open.html")) or process.poll())
            (server_file,) = state.glob("jpserver-*.json")
            yield json.loads(server_file.read_text())
        finally:
            process.terminate()


@pytest.fixture
def page(browser, server):
    with browser.new_context(viewport={"width": 1280, "height": 900}) as context:
        context.set_default_timeout(1000 * TIMEOUT_SECONDS)
        yield context.new_page()
        headers = {"Authorization": f"token {server['token']}"}
        for session in context.request.get(f"{server['url']}api/sessions", headers=headers).json():
            context.request.delete(f"{server['url']}api/sessions/{session['id']}", headers=headers)


def open_document(page, server, path):
    workspace = secrets.token_hex(4)  # a new workspace restores no tabs
    page.goto(f"{server['url']}lab/workspaces/{workspace}/tree/{path}?token={server['token']}")
    page.wait_for_selector(".jp-RenderedMarkdown h1")


def run_command(page, command):
    page.evaluate("async id => { await window.jupyterapp.commands.execute(id); }", command)


def is_link_dead(href, chapter_path, book_directory):
    url = urlsplit(href)
    if url.hostname not in (None, "127.0.0.1"):
        return False
    # JupyterLab rewrites a relative link to /files/PATH.
    relative_path = unquote(url.path).removeprefix("/files/")
    target = book_directory / relative_path if relative_path else chapter_path
    if not target.is_file():
        return True
    if target.suffix != ".ipynb" or not url.fragment:
        return False
    return url.fragment not in {f"cell-id={cell.id}" for cell in nbformat.read(target, 4).cells}


@pytest.mark.parametrize("name", CHAPTERS)
def test_chapter_has_no_raw_markup_or_dead_link(page, server, book_directory, name):
    path = book_directory / "notebooks" / name
    cells = nbformat.read(path, as_version=4).cells
    open_document(page, server, f"notebooks/{name}")
    folded_headings = page.locator(".jp-collapseHeadingButton.jp-mod-collapsed")
    expect(folded_headings).to_have_count(sum(cell.source.endswith("# Solution") for cell in cells))
    run_command(page, "notebook:expand-all-headings")
    markdown_count = sum(cell.cell_type == "markdown" for cell in cells)
    expect(page.locator(".jp-MarkdownCell .jp-RenderedMarkdown")).to_have_count(markdown_count)

    blocks = page.locator(RENDERED_MARKDOWN)
    wait_until(lambda: "$" not in blocks.evaluate_all(GET_PROSE))  # MathJax is asynchronous
    assert RAW_MARKUP.findall(blocks.evaluate_all(GET_PROSE)) == []
    assert page.locator("mjx-merror").count() == 0
    links = blocks.locator("a:not(.jp-InternalAnchorLink)")
    hrefs = links.evaluate_all("links => links.map(link => link.getAttribute('href') ?? 'none')")
    assert [href for href in hrefs if is_link_dead(href, path, book_directory)] == []


def test_start_page_leads_to_manual(page, server):
    open_document(page, server, "notebooks/README.md")
    page.locator("a[href*='book/guide.md']").click()
    expect(page.locator(".lm-mod-current[title*='book/guide.md']")).to_be_visible()
    expect(page.locator(".jp-MarkdownViewer:visible pre").first).to_be_visible()


def test_link_scrolls_to_label_in_other_chapter(page, server):
    open_document(page, server, "notebooks/3_3_cramss.ipynb")
    page.locator("a[href$='#cell-id=thesis-figure-2-6']").click()
    expect(page).to_have_title(re.compile("2_7_ramss"))
    image = page.locator(".jp-Notebook:visible .jp-Cell.jp-mod-active .jp-RenderedImage")
    expect(image).to_be_in_viewport()


def test_run_all_move_slider_and_reopen(page, server, book_directory):
    path = book_directory / "notebooks" / "edited.ipynb"
    notebook = nbformat.read(path.with_name("3_3_cramss.ipynb"), as_version=4)
    for cell in notebook.cells:
        cell.source = cell.source.replace('system: str = "S2"', 'system: str = "S3"')
    nbformat.write(notebook, path)
    open_document(page, server, "notebooks/edited.ipynb")
    expect(page.locator("#jp-main-statusbar")).to_contain_text("| Idle")
    run_command(page, "notebook:run-all-cells")
    expect(page.get_by_text("describe the default parameters")).to_be_visible()
    assert page.locator("[data-mime-type='application/vnd.jupyter.error']").count() == 0

    image = page.locator("img.widget-image").first
    initial_image = image.screenshot()
    page.locator(".noUi-handle").first.press("ArrowRight")
    wait_until(lambda: image.screenshot() != initial_image)

    run_command(page, "docmanager:save")
    assert "describe the default parameters" in path.read_text("utf-8")
    shutil.copy(path, path.with_name("reopened.ipynb"))  # a copy gets a new kernel
    open_document(page, server, "notebooks/reopened.ipynb")
    image_count = sum(
        "image/png" in output.get("data", {})
        for cell in notebook.cells
        for output in cell.get("outputs", [])
    )
    expect(page.locator(".jp-RenderedImage")).to_have_count(image_count)
    assert page.get_by_text("model not found").count() == 0
