"""ministack, which stands in for DynamoDB, SQS and Secrets Manager without Docker."""

import os
import socket
import subprocess
import tempfile
import time
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from typing import Any

import boto3

from infra.aws.template import ROOT
from shared.rules.errors import Unavailable

_PROGRAM = ROOT / ".venv-tools/ministack/bin/ministack"
_START_SECONDS = 90


@dataclass(frozen=True)
class Emulator:
    url: str

    def client(self, service: Any) -> Any:
        session = boto3.Session("testing", "testing", region_name="us-east-1")
        return session.client(service, endpoint_url=self.url)


@contextmanager
def emulator(host: str = "127.0.0.1", port: int = 0) -> Iterator[Emulator]:
    """An empty one, whose data goes when it stops. Port 0 takes any that is free."""
    if not _PROGRAM.exists():
        raise Unavailable("ministack is not installed. Run `make tools`.")
    try:
        with socket.create_server((host, port)) as free:
            port = free.getsockname()[1]
    except OSError as error:
        raise Unavailable(f"Cannot listen on {host}:{port}: {error.strerror}.") from None
    with tempfile.TemporaryDirectory() as folder:
        environment = {
            "PATH": os.environ["PATH"],
            "HOME": folder,
            "TMPDIR": folder,
            "BIND_HOST": host,
            "GATEWAY_PORT": str(port),
            "LOG_LEVEL": "ERROR",
            "SFTP_ENABLED": "0",
            "IOT_MTLS_ENABLED": "0",
            # Given a Docker engine, it would remove the containers that it takes for its own.
            "DOCKER_HOST": f"unix://{folder}/absent",
            "AWS_EC2_METADATA_DISABLED": "true",
        }
        with subprocess.Popen([_PROGRAM], env=environment, stdout=subprocess.DEVNULL) as process:
            try:
                _wait_until_listening(process, host, port)
                yield Emulator(f"http://{host}:{port}")
            finally:
                process.kill()


def _wait_until_listening(process: subprocess.Popen[bytes], host: str, port: int) -> None:
    give_up = time.monotonic() + _START_SECONDS
    while process.poll() is None and time.monotonic() < give_up:
        with socket.socket() as probe:
            if probe.connect_ex((host, port)) == 0:
                return
        time.sleep(0.05)
    raise Unavailable("ministack did not start.")
