"""Real Chromium, in which anything that a page logs as an error fails the test."""

import os
import shutil
from pathlib import Path

import pytest

from tests.support.api import ADMIN_TOKEN

DESKTOP = {"width": 1360, "height": 860}
PHONE = {"width": 390, "height": 844}
_NO_BROWSER = "No Chromium, so the console was not tested in a browser. Run `make browser`."


def launch(playwright):
    """Playwright's own Chromium, or else the machine's. In CI, having neither is a failure."""
    own = playwright.chromium.executable_path
    names = ("chromium", "chromium-browser", "google-chrome")
    found = own if Path(own).exists() else next(filter(None, map(shutil.which, names)), None)
    if not found:
        (pytest.fail if os.environ.get("CI") else pytest.skip)(_NO_BROWSER)
    return playwright.chromium.launch(executable_path=found)


class Tabs:
    """Opens pages, each with cookies of its own."""

    def __init__(self, browser, url):
        self._browser, self._url, self._contexts = browser, url, []
        self.errors = []

    def open(self, token=ADMIN_TOKEN, **options):
        """Signed in, unless the token is None. `options` are those of Playwright's context."""
        usual = {"viewport": DESKTOP, "timezone_id": "UTC", "reduced_motion": "reduce"}
        context = self._browser.new_context(base_url=self._url, **usual | options)
        self._contexts.append(context)
        if token:
            reply = context.request.post("/console/sign-in", form={"token": token}, max_redirects=0)
            assert reply.status == 303
            key = reply.headers["location"].partition("#origin-key=")[2]
            context.add_init_script(f"if (location.host) localStorage.originKey ??= '{key}'")
        page = context.new_page()
        page.on("console", lambda said: said.type == "error" and self.errors.append(said.text))
        page.on("pageerror", lambda error: self.errors.append(str(error)))
        return page

    def close(self):
        for context in self._contexts:
            context.close()


def settled(page):
    """Wait until every part has loaded."""
    page.wait_for_load_state()
    page.locator(".skeleton, .htmx-request").first.wait_for(state="detached")
    return page


def assert_accessible(page):
    from axe_playwright_python.sync_playwright import Axe

    found = Axe().run(settled(page)).response["violations"]
    serious = [
        (each["id"], [(node["target"], node["failureSummary"]) for node in each["nodes"][:3]])
        for each in found
        if each["impact"] in ("serious", "critical")
    ]
    assert serious == []
