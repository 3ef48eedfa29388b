"""These install Routines outside the checkout, as a user would. `make check-wheel` runs them."""

import json
import re
import subprocess
import sys
from html import unescape
from pathlib import Path
from urllib.parse import urljoin, urlsplit

import pytest
import requests

from tests.support.server import eventually

ROOT = Path(__file__).parents[2]
UV = Path(sys.executable).with_name("uv")
LINK = re.compile(r"""(?:href|src)="([^"#]+)|url\(["']?([^"')#]+)|from ["'](\.[^"']+)""")
MOST_PAGES = 60
pytestmark = pytest.mark.timeout(600)


def call(*command, **how):
    done = subprocess.run(command, capture_output=True, text=True, check=False, **how)
    assert done.returncode == 0, done.stdout + done.stderr
    return done.stdout


@pytest.fixture(scope="module")
def git(tmp_path_factory):
    """A repository of its own, with one commit of the checkout as it is now."""
    repository = tmp_path_factory.mktemp("git") / "routines.git"
    call("git", "init", "--bare", repository)
    command = ["git", "--git-dir", repository, "--work-tree", ROOT]
    call(*command, "add", "--all", cwd=ROOT)
    author = ["-c", "user.name=Test", "-c", "user.email=test@example.com"]
    call(*command, *author, "commit", "--no-verify", "--no-gpg-sign", "-m", "All", cwd=ROOT)
    return repository


@pytest.fixture(scope="module", params=["wheel", "git"])
def venv(request, git, tmp_path_factory):
    folder = tmp_path_factory.mktemp(request.param)
    source = f"git+{git.as_uri()}"
    if request.param == "wheel":
        call("git", "clone", git, folder / "clone")
        call(UV, "build", "--out-dir", folder / "dist", folder / "clone")
        (source,) = (folder / "dist").glob("*.whl")
    call(UV, "venv", "--python", sys.executable, folder / "venv")
    pins = ["--constraint", ROOT / "requirements/run.txt"]
    call(UV, "pip", "install", "--python", folder / "venv/bin/python", *pins, source)
    return folder / "venv"


@pytest.fixture(scope="module")
def home(venv):
    """With `routines serve --demo` running in it."""
    home = venv.with_name("home")
    home.mkdir()
    with (home / "serve.log").open("w") as log:
        command = [venv / "bin/routines", "serve", "--demo", "--port", "0"]
        server = subprocess.Popen(command, stdout=log, stderr=log, **away(home))
    try:
        eventually(lambda: server.poll() is not None or sign_in_link(home), 120)
        assert server.poll() is None, (home / "serve.log").read_text()
        yield home
    finally:
        server.kill()
        server.wait()


def away(home):
    return {"cwd": home, "env": {"HOME": str(home), "PYTHONUNBUFFERED": "1"}}


def sign_in_link(home):
    found = re.search(r"http://\S+sign-in\S+", (home / "serve.log").read_text())
    return found and found[0]


def test_every_file_of_the_packages_is_installed(venv, git):
    names = call("git", "--git-dir", git, "ls-tree", "-rz", "--name-only", "HEAD").split("\0")
    ours = [name for name in names if name.startswith(("functions/", "infra/", "shared/"))]
    (packages,) = venv.glob("lib/python*/site-packages")

    assert any(name.endswith(".html") for name in ours)
    assert [name for name in ours if not (packages / name).is_file()] == []


def test_the_commands_find_the_demo_and_wake_its_agent(venv, home):
    def routines(*arguments):
        return call(venv / "bin/routines", *arguments, **away(home))

    routines("agents", "add", "Probe", "--echo")
    routines("add", "Say hello", "--when", "daily at 9", "--agent", "probe")

    assert '"instruction": "Say hello"' in routines("run", "say hello", "--wait")
    assert len(json.loads(routines("export"))["routines"]) > 1
    assert "Monday through Friday" in routines("next", "weekdays at 9")


def test_the_console_serves_its_pages_and_all_that_they_load(home):
    browser = requests.Session()
    browser.trust_env = False
    first = browser.get(link := sign_in_link(home), timeout=60)
    if "sign-in" in first.url:
        fields = re.findall(r'type="hidden" name="(\w+)" value="([^"]*)"', first.text)
        origin = {"Origin": link.partition("/console")[0]}
        first = browser.post(first.url, dict(fields), headers=origin, timeout=60)
    assert "sign-in" not in first.url
    waiting, kinds = [first.url], {}
    while waiting:
        reply = browser.get(url := waiting.pop(0), timeout=60)
        # A missing template is a 500. Where a page's links lead is for the console's own tests.
        assert reply.status_code in ((200,) if "/static/" in url else (200, 404)), url
        kinds[url] = kind = reply.headers["Content-Type"].partition(";")[0]
        text = reply.text if kind.startswith("text/") or "javascript" in kind else ""
        for found in LINK.findall(text):
            target = urljoin(url, unescape("".join(found))).partition("?")[0]
            own = urlsplit(target).netloc == urlsplit(link).netloc and "/console" in target
            room = "/static/" in target or len(kinds) + len(waiting) < MOST_PAGES
            if own and room and target not in (*kinds, *waiting):
                waiting.append(target)

    assert {"text/html", "text/css", "font/woff2"} <= set(kinds.values())
    assert any("javascript" in kind for kind in kinds.values())
