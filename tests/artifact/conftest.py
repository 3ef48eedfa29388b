"""These run what `sam build` made, and not the source. `make artifact` builds and runs them."""

from contextlib import ExitStack

import pytest

from infra.aws.emulator import emulator
from tests.support.deployment import Deployment


@pytest.fixture(scope="session")
def aws():
    with emulator() as aws:
        yield aws


@pytest.fixture
def deploy(aws, tmp_path):
    with ExitStack() as afterwards:

        def deploy(more=None, **parameters):
            deployment = Deployment(aws, tmp_path, more, **parameters)
            afterwards.callback(deployment.close)
            return deployment

        yield deploy
    for log in tmp_path.glob("*.log"):
        print(log.name, log.read_text(), sep="\n")
