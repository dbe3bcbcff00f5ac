"""Open every built page in Chromium, offline, and check its links, images, maths and layout."""

import functools
import html
import http.server
import os
import re
import threading
from pathlib import Path
from urllib.parse import unquote, urlsplit

import pytest

SITE = Path(os.environ.get("BOOK_HTML", Path(__file__).parents[2] / "_build" / "html"))
PAGES = [
    name
    for name in sorted(path.relative_to(SITE).as_posix() for path in SITE.rglob("*.html"))
    if not name.startswith("_") and name != "index.html"  # assets, and a redirect
]

FIND_RAW_TEX = r"""() => {
  const article = document.querySelector("main").cloneNode(true);
  article.querySelectorAll("pre, code, script, style, mjx-container").forEach(e => e.remove());
  return article.textContent.match(/.{0,20}(\\[a-zA-Z(\[]|\$).{0,40}/g) ?? [];
}"""

# The theme lets the whole article scroll, which is as bad as the page doing so.
FIND_OVERFLOW = """() => {
  const wide = [];
  for (let box = document.querySelector("article"); box; box = box.parentElement)
    if (box.scrollWidth > box.clientWidth + 1) wide.push(`${box.tagName} ${box.scrollWidth} px`);
  return wide.slice(0, 1);
}"""

GET_VISIBLE_FRAMES = """slider => [...slider.closest("figure")?.querySelectorAll("img") ?? []]
  .filter(image => image.checkVisibility()).map(image => image.src).join()"""


@pytest.fixture(scope="session")
def origin():
    """The URL at which the site is served."""
    handler = functools.partial(http.server.SimpleHTTPRequestHandler, directory=SITE)
    with http.server.ThreadingHTTPServer(("127.0.0.1", 0), handler) as server:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        yield f"http://127.0.0.1:{server.server_port}/"
        server.shutdown()


@pytest.fixture
def page(browser):
    """A page with a phone's viewport."""
    with browser.new_context(viewport={"width": 400, "height": 800}) as context:
        yield context.new_page()


@functools.cache
def read_anchors(path):
    return set(map(html.unescape, re.findall(r'\bid="(.*?)"', path.read_text("utf-8"))))


def find_link_errors(page, origin):
    for link in set(page.eval_on_selector_all("a[href]", "links => links.map(a => a.href)")):
        if link.startswith(origin):
            url = urlsplit(link)
            target = SITE / unquote(url.path).lstrip("/")
            if not target.is_file():
                yield f"broken link: {url.path}"
            elif url.fragment and unquote(url.fragment) not in read_anchors(target):
                yield f"broken anchor: {url.path}#{url.fragment}"


def find_image_errors(page):
    describe = "images => images.map(i => [i.src.slice(0, 120), i.naturalWidth, i.alt.trim()])"
    for source, width, alt in page.eval_on_selector_all("img", describe):
        if not width:
            yield f"broken image: {source}"
        if not alt or alt.endswith((".png", ".svg", ".jpg")):  # Sphinx falls back on the path
            yield f"no alt text: {source}"


def find_math_errors(page):
    for text in page.evaluate(FIND_RAW_TEX):
        yield f"raw TeX: {text}"
    for error in page.locator("mjx-merror").all():
        yield f"MathJax error: {error.get_attribute('data-mjx-error')}"


def find_slider_errors(page):
    for slider in page.locator("input[type=range]").all():
        initial_value = slider.input_value()
        initial_frames = slider.evaluate(GET_VISIBLE_FRAMES)
        for value in range(int(slider.get_attribute("max") or 100), -1, -1):
            slider.fill(str(value))
            if slider.evaluate(GET_VISIBLE_FRAMES) not in (initial_frames, ""):
                break
        else:
            yield f"slider does not change its image: {slider.locator('..').text_content()[:60]}"
        slider.fill(initial_value)


def open_page(page, url):
    page.goto(url)
    page.evaluate("async () => { await window.MathJax?.startup?.promise; }")


def test_root_redirects_to_front_page(page, origin):
    assert PAGES, "Build the book first: make book"
    page.goto(origin)
    page.wait_for_selector("article h1")


@pytest.mark.parametrize("name", PAGES)
def test_page_has_no_errors(page, origin, name):
    errors = []

    def block_request(route):
        errors.append(f"external request: {route.request.url}")
        route.abort()

    def log_console_error(message):
        if message.type == "error":
            errors.append(f"console error: {message.text} {message.location['url']}")

    page.route(lambda url: not url.startswith(origin), block_request)
    page.on("console", log_console_error)
    page.on("pageerror", lambda error: errors.append(f"console error: {error}"))
    open_page(page, origin + name)
    page.eval_on_selector_all("details", "folds => folds.forEach(fold => fold.open = true)")

    errors.extend(find_link_errors(page, origin))
    errors.extend(find_image_errors(page))
    errors.extend(find_math_errors(page))
    errors.extend(f"horizontal overflow: {box}" for box in page.evaluate(FIND_OVERFLOW))
    errors.extend(find_slider_errors(page))
    if errors:
        pytest.fail("\n".join(errors), pytrace=False)


@pytest.mark.parametrize("name", [name for name in PAGES if name.startswith("notebooks/")])
def test_chapter_links_to_archive_and_tables_fit_desktop(page, origin, name):
    page.set_viewport_size({"width": 1280, "height": 800})
    open_page(page, origin + name)
    assert page.locator("article a[download][href$='.zip']").count() == 1
    clipped_tables = page.eval_on_selector_all(
        ".output.text_html:has(table)",
        "boxes => boxes.filter(box => box.scrollWidth > box.clientWidth + 1)"
        ".map(box => box.textContent.replace(/\\s+/g, ' ').slice(0, 80))",
    )
    assert clipped_tables == []


def test_row_labels_stay_visible_in_scrolled_table(page, origin):
    open_page(page, f"{origin}notebooks/4_1_overview.html")
    box = page.locator(".output.text_html", has_text="peak size").first
    box.locator("table.sticky-labels").wait_for()
    label = box.locator("tbody tr").first.locator("th").last
    initial_x = label.bounding_box()["x"]
    assert box.evaluate("box => { box.scrollLeft = 200; return box.scrollLeft; }") == 200
    assert label.bounding_box()["x"] == pytest.approx(initial_x, abs=2)


def test_inline_math_is_not_tab_stop(page, origin):
    open_page(page, f"{origin}notebooks/3_3_cramss.html")
    symbols = page.locator("span.math mjx-container")
    assert set(symbols.evaluate_all("symbols => symbols.map(symbol => symbol.tabIndex)")) == {-1}


def test_header_buttons_have_focus_ring(page, origin):
    open_page(page, f"{origin}notebooks/3_3_cramss.html")
    page.keyboard.press("Tab")  # :focus-visible applies after keyboard input
    buttons = page.locator(".header-article-items button:visible").all()
    assert buttons
    for button in buttons:
        button.focus()
        assert button.evaluate("button => getComputedStyle(button).outlineStyle") == "solid"


@pytest.mark.parametrize(
    ("query", "expected", "max_rank"),
    [
        ("overfitting", "2_3_overparametrisation.html", 2),
        ("figure 4.9", "4_4_slow_inputs.html#thesis-figure-4-9", 1),
        ("table 4.2", "4_1_overview.html#thesis-table-4-2", 1),
        ("how to export C", "guide.html", 3),
        ("C-RaMSS", "3_3_cramss.html", 1),
    ],
)
def test_search_ranks_expected_page(page, origin, query, expected, max_rank):
    page.goto(f"{origin}search.html?q={query}")
    page.get_by_text("Search finished").wait_for()
    urls = page.eval_on_selector_all("ul.search > li > a", "links => links.map(a => a.href)")
    assert any(expected in url for url in urls[:max_rank]), urls


def test_search_does_not_highlight_single_letters(page, origin):
    page.goto(f"{origin}search.html?q=C-RaMSS")
    page.locator("ul.search > li > a").first.click()
    page.wait_for_selector("article h1 .highlighted")
    assert {text.lower() for text in page.locator(".highlighted").all_text_contents()} == {"ramss"}
