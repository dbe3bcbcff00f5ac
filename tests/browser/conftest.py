import shutil

import pytest
from playwright.sync_api import sync_playwright


@pytest.fixture(scope="session")
def browser():
    names = ("chromium", "chromium-browser", "google-chrome")
    path = next(filter(None, map(shutil.which, names)), None)
    if path is None:
        pytest.fail(f"Install Chromium: none of {names} is on PATH.")
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=path)
