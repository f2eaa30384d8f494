"""Open a report in headless Chromium."""

import shutil
from contextlib import contextmanager

import pytest
from playwright.sync_api import sync_playwright


@contextmanager
def opened(path):
    """The page. On leaving, it must have logged no error and asked for nothing but itself."""
    program = shutil.which("chromium") or shutil.which("chromium-browser")
    if not program:
        pytest.skip("needs chromium on the PATH")
    faults = []
    with sync_playwright() as playwright:
        page = playwright.chromium.launch(executable_path=program).new_page(offline=True)
        page.on("console", lambda message: faults.append(message.text))
        page.on("pageerror", lambda error: faults.append(error.message))
        page.on("request", lambda r: r.url.startswith(("data:", "file:")) or faults.append(r.url))
        page.goto(path.as_uri())
        yield page
    assert faults == []


def column(page, name):
    headings = page.locator("#gene-table th").all_text_contents()
    return page.locator(f"#gene-table td:nth-child({headings.index(name) + 1})").all_text_contents()
