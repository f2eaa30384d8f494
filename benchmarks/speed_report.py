"""How long a report takes to open in headless Chromium, beside a page of Plotly alone."""

import argparse
import json
import shutil
import tempfile
from pathlib import Path

import pandas as pd
from playwright.sync_api import Browser, sync_playwright
from plotly.offline import get_plotlyjs

from common import show

_STEPS = {"answer": "#checks", "genes": "#gene-table td", "plots": "body[data-complete]"}
_STOPWATCH = f"""window.seen = {{}};
new MutationObserver(() => {{
    for (const [step, selector] of Object.entries({json.dumps(_STEPS)}))
        if (document.querySelector(selector)) seen[step] ??= performance.now() / 1000;
}}).observe(document, {{subtree: true, childList: true, attributes: true}})"""
_PAINTED = "performance.getEntriesByName('first-contentful-paint')[0]?.startTime / 1000"
_ONE_PLOT = "Plotly.newPlot('p', [{y: [1, 2]}]).then(() => document.body.dataset.complete = '')"


def seconds_to_open(browser: Browser, path: Path) -> dict[str, float]:
    """Until each step, in a fresh context so that nothing is cached."""
    with browser.new_context(offline=True) as context:
        page = context.new_page()
        page.add_init_script(_STOPWATCH)
        page.goto(path.resolve().as_uri())
        page.wait_for_selector(_STEPS["plots"])
        return {"first_paint": page.evaluate(_PAINTED), **page.evaluate("seen")}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("report", type=Path)
    report, rows = parser.parse_args().report, []
    with tempfile.TemporaryDirectory() as folder, sync_playwright() as playwright:
        bare = Path(folder, "plotly.html")
        scripts = f"<script>{get_plotlyjs()}</script><script>{_ONE_PLOT}</script>"
        bare.write_text(f"<meta charset=utf-8><div id=p></div>{scripts}", "utf-8")
        browser = playwright.chromium.launch(executable_path=shutil.which("chromium"))
        for path in (report, bare):
            times = pd.DataFrame(seconds_to_open(browser, path) for _ in range(5)).median()
            rows.append({"page": path.name, "mb": path.stat().st_size / 1e6, **times})
    show("speed_report", pd.DataFrame(rows))


if __name__ == "__main__":
    main()
