"""The console's list of 500 routines, in Chromium, on `routines serve`."""

import tempfile
from pathlib import Path

from playwright.sync_api import sync_playwright

from bench.support.figures import figure, percentile
from bench.support.filling import fill, world_in
from tests.support.browser import Tabs, launch, settled
from tests.support.console import at
from tests.support.server import Server

_TIMES = 20
# From the start of the navigation to the frame that has the rows, with their controls working.
_STOPWATCH = """
window.usable = new Promise((resolve) => document.addEventListener("htmx:afterSettle", (event) => {
  if (event.target.id !== "results") return;
  requestAnimationFrame(() => setTimeout(() => resolve(performance.now())));
}));
"""
_BYTES = "performance.getEntries().reduce((sum, each) => sum + (each.transferSize ?? 0), 0)"


def run():
    with tempfile.TemporaryDirectory() as folder:
        server = Server(Path(folder))
        with world_in(server.data) as world:
            filled = fill(world, days=7)
        figure("routines", filled.routines)
        try:
            with sync_playwright() as playwright:
                _measure(Tabs(launch(playwright), server.start().url).open(), filled.guild)
        finally:
            server.kill()


def _measure(page, guild):
    page.add_init_script(_STOPWATCH)

    def usable(path):
        page.goto(at(guild, path))
        took = page.evaluate("window.usable")
        settled(page)
        return took

    figure("list: usable, the first time, with nothing cached or warm", usable("routines"), "ms")
    figure("list: first load, all files, as sent", page.evaluate(_BYTES) / 1000, "KB", most=150)
    for name, path, target in (
        ("list", "routines", 300),
        ("week", "calendar", None),
        ("month", "calendar?period=month", None),
    ):
        took = [usable(path) for _ in range(_TIMES)]
        figure(f"{name}: usable, p50", percentile(took, 50), "ms", most=target)
        figure(f"{name}: usable, p95", percentile(took, 95), "ms")
