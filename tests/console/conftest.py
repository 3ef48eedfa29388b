import pytest

from tests.support.browser import Tabs, launch
from tests.support.console import Console
from tests.support.server import Server


@pytest.fixture
def console(api):
    """Signed in as the admin, with no browser, on the `world`."""
    return Console(api).sign_in()


@pytest.fixture(scope="module")
def browser():
    # Playwright keeps an event loop running on this thread, in which a `world` cannot call an
    # agent. So the tests that use a browser have modules to themselves.
    from playwright.sync_api import expect, sync_playwright

    expect.set_options(timeout=20_000)
    with sync_playwright() as playwright:
        yield launch(playwright)


@pytest.fixture(scope="package")
def live(tmp_path_factory):
    """One real server for all tests. Each makes a guild of its own."""
    server = Server(tmp_path_factory.mktemp("console"))
    yield server.start()
    server.kill()


@pytest.fixture
def tabs(browser, live):
    tabs = Tabs(browser, live.url)
    yield tabs
    tabs.close()
    assert tabs.errors == []


@pytest.fixture
def page(tabs):
    """Signed in as the admin."""
    return tabs.open()
