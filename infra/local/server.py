"""`routines serve`: starting the three functions on one machine, and stopping them cleanly."""

import asyncio
import os
import resource
import signal
import socket
import sys
import threading
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass

from aiohttp import web
from filelock import FileLock, Timeout

from functions.api.console.routing import address
from infra.local.demo import fill_if_empty
from infra.local.folder import Folder, kept_secret
from infra.local.functions import LocalFunctions
from infra.local.gateway import gateway
from infra.local.terminal import log_for_people
from shared.garbage import collect_seldom
from shared.operations.sessions import make_admin_link
from shared.rules.addresses import check_url
from shared.rules.errors import Conflict, Unavailable
from shared.runtime import Runtime
from shared.settings import Settings
from shared.store.sqlite import SqliteTable
from shared.vault import Vault

_GRACE_SECONDS = 8
"""Under the ten seconds that container hosts allow before they kill."""
_OPEN_FILES = 65_536


@dataclass(frozen=True)
class Serving:
    folder: Folder
    host: str
    port: int
    public_url: str | None = None
    demo: bool = False


def serve(options: Serving) -> None:
    collect_seldom()
    with holding(options.folder), _listen(options) as listener:
        asyncio.run(_serve(options, listener))


@contextmanager
def holding(folder: Folder) -> Iterator[None]:
    try:
        folder.path.mkdir(mode=0o700, parents=True, exist_ok=True)
        with FileLock(folder.lock, timeout=0):
            yield
    except Timeout:
        detail = (
            f"Another `routines serve` is using {folder.path}. Stop it, or give another --data."
        )
        raise Conflict(detail) from None
    except OSError as error:
        raise Unavailable(
            f"Cannot use {folder.path}: {error.strerror}. Give another --data."
        ) from None


def _listen(options: Serving) -> socket.socket:
    family = socket.AF_INET6 if ":" in options.host else socket.AF_INET
    try:
        return socket.create_server((options.host, options.port), family=family, backlog=1024)
    except OSError as error:
        cause = os.strerror(error.errno) if error.errno and error.errno > 0 else error.strerror
        where = f"{options.host}:{options.port}"
        detail = f"Cannot listen on {where}: {cause}. Give another --port or --host."
        raise Unavailable(detail) from None


async def _serve(options: Serving, listener: socket.socket) -> None:
    _prepare_process()
    url = _url_of(listener)
    settings = Settings.from_environment(os.environ, public_url=url, reach="local")
    if options.public_url:
        check_url(options.public_url, "local", "--public-url")
        settings = settings.but(public_url=options.public_url)
    vault = vault_of(options.folder)
    table = SqliteTable(options.folder.table)
    functions = LocalFunctions(table, settings, vault)
    stop, hurry = _on_signals()
    functions.start()
    if options.demo:
        fill_if_empty(functions.rt)
    runner = gateway(functions.rt)
    await runner.setup()
    await web.SockSite(runner, listener).start()
    print(_welcome(functions.rt, options, url), flush=True)
    options.folder.url.write_text(url)

    await stop.wait()
    # The routes stay up meanwhile, for agents that are reporting their results.
    finished = await asyncio.to_thread(functions.stop, _GRACE_SECONDS, hurry)
    await runner.cleanup()
    if finished:
        table.close()
    print("Stopped." if finished else "Stopped. The next start settles the runs that were cut off.")


def _prepare_process() -> None:
    log_for_people()
    # A thread that has a run to start should not wait 5 ms for one that is busy.
    sys.setswitchinterval(0.001)
    soft, hard = resource.getrlimit(resource.RLIMIT_NOFILE)
    wanted = _OPEN_FILES if hard == resource.RLIM_INFINITY else min(_OPEN_FILES, hard)
    with suppress(ValueError):
        resource.setrlimit(resource.RLIMIT_NOFILE, (max(soft, wanted), hard))


def vault_of(folder: Folder) -> Vault:
    given_key = os.environ.get("ROUTINES_SEALING_KEY")
    if folder.table.exists() and not given_key and not folder.sealing_key.exists():
        raise Unavailable(f"{folder.sealing_key} is missing, and the secrets need it. Restore it.")
    key = given_key or kept_secret(folder.sealing_key)
    token = os.environ.get("ROUTINES_TOKEN", "").strip() or kept_secret(folder.token)
    return Vault(lambda: key, lambda: token)


def _on_signals() -> tuple[asyncio.Event, threading.Event]:
    """The first signal stops, and a second does not wait for runs."""
    stop, hurry = asyncio.Event(), threading.Event()
    for number in (signal.SIGINT, signal.SIGTERM):
        asyncio.get_running_loop().add_signal_handler(
            number, lambda: hurry.set() if stop.is_set() else stop.set()
        )
    return stop, hurry


def _url_of(listener: socket.socket) -> str:
    host, port, *_ = listener.getsockname()
    host = {"0.0.0.0": "127.0.0.1", "::": "::1"}.get(host, host)
    return f"http://[{host}]:{port}" if ":" in host else f"http://{host}:{port}"


def _welcome(rt: Runtime, options: Serving, url: str) -> str:
    """Whoever gave the token can sign in with it, and may be keeping this output as a log."""
    folder, given = options.folder, os.environ.get("ROUTINES_TOKEN")
    lines = [f"Routines is serving on {url}, with its data in {folder.path}"]
    if given and not options.demo:
        lines.append(f"The console is at {url}{address()}. Sign in with ROUTINES_TOKEN.")
    else:
        link = url + address("sign-in", key=make_admin_link(rt))
        lines.append(f"Open the console (this signs you in, once, within the hour):\n\n  {link}\n")
    if not given:
        lines.append(f"To use the API:  export ROUTINES_TOKEN=$(cat {folder.token})")
    return "\n".join(lines)
