import subprocess
import sys
from importlib.metadata import distributions

import pytest

from infra.aws.template import ROOT
from tests.support.lambdas import ARM_BUILD, NATIVE_BUILD, PYTHON
from tests.support.stack import FUNCTIONS

MOST_UNZIPPED_BYTES = 250 * 1024 * 1024
LAMBDA_GLIBC = (2, 34)
ELF, AARCH64 = b"\x7fELF", 183
PYTHON_313, UNCHECKED_HASH = (3571).to_bytes(2, "little"), 0b01
OURS = ("functions", "shared")
SIGNED = """
import boto3

class Unsent(Exception):
    pass

def keep(request, **_):
    raise Unsent(request.url, request.headers["Authorization"].split(b",")[0].split(b"/")[2:])

session = boto3.Session("testing", "testing")
session.events.register("before-send", keep)
for service, operation, request in [
    ("dynamodb", "query", {"TableName": "table"}),
    ("lambda", "invoke", {"FunctionName": "fire"}),
    ("sqs", "send_message", {"QueueUrl": "queue", "MessageBody": "{}"}),
    ("sns", "publish", {"Message": "text"}),
    ("secretsmanager", "get_secret_value", {"SecretId": "key"}),
    ("bedrock-runtime", "converse", {"modelId": "model"}),
    ("bedrock-agentcore", "invoke_agent_runtime", {"agentRuntimeArn": "arn", "payload": b"{}"}),
]:
    for region in ("us-east-1", "ap-southeast-5", "us-gov-west-1", "cn-north-1"):
        try:
            getattr(session.client(service, region), operation)(**request)
        except Unsent as unsent:
            print(unsent)
"""
"""Prints where a call to each service would go and how it is signed, and sends nothing."""

pytestmark = pytest.mark.timeout(300)


@pytest.fixture(params=FUNCTIONS)
def task(request):
    return ARM_BUILD / f"{request.param.title()}Function"


def files_in(folder):
    return [path for path in folder.rglob("*") if path.is_file()]


def head(path, size):
    with path.open("rb") as file:
        return file.read(size)


def runs_on_lambda(tag):
    platform = tag.rpartition("-")[2]
    if platform.startswith("manylinux_"):
        _, major, minor, machine = platform.split("_", 3)
        return machine == "aarch64" and (int(major), int(minor)) <= LAMBDA_GLIBC
    return platform in ("any", "manylinux2014_aarch64")


def test_every_wheel_and_every_binary_is_for_arm64(task):
    wheels = {each.name: each.read_text("WHEEL") for each in distributions(path=[str(task)])}
    heads = [head(path, 20) for path in files_in(task)]

    assert {"boto3", "pydantic_core"} <= wheels.keys()
    for name, wheel in wheels.items():
        tags = [line[5:] for line in wheel.splitlines() if line.startswith("Tag: ")]
        assert any(map(runs_on_lambda, tags)), (name, tags)
    assert {int.from_bytes(h[18:], "little") for h in heads if h.startswith(ELF)} == {AARCH64}


def test_it_fits_in_lambda(task):
    assert sum(path.stat().st_size for path in files_in(task)) < MOST_UNZIPPED_BYTES


def test_it_leaves_out_what_only_the_command_line_needs(task):
    names = {each.name.lower() for each in distributions(path=[str(task)])}

    assert not names & {"filelock", "pygments", "pyyaml", "rich", "typer"}


def test_each_service_is_reached_as_with_the_whole_of_botocore():
    task, keys = NATIVE_BUILD / "FireFunction", {"AWS_EC2_METADATA_DISABLED": "true"}

    whole = subprocess.check_output([sys.executable, "-c", SIGNED], env=keys)
    slimmed = subprocess.check_output([PYTHON, "-SBc", SIGNED], cwd=task, env=keys)

    assert slimmed == whole
    assert whole.count(b"aws4_request") == 28
    assert not (task / "botocore/data/ec2").exists()


def test_it_ships_all_of_our_files_and_nothing_else_of_the_tree(task):
    def ours(root):
        paths = (path.relative_to(root) for folder in OURS for path in files_in(root / folder))
        return {p for p in paths if "__pycache__" not in p.parts and not p.name.startswith(".")}

    assert {path.name for path in ours(task) ^ ours(ROOT)} == {"index.json"}
    assert {path.name for path in task.iterdir()} & {path.name for path in ROOT.iterdir()} == {
        *OURS
    }


def test_its_bytecode_is_for_python_313_and_survives_new_file_times(task):
    sources = [path for folder in (*OURS, "botocore") for path in (task / folder).rglob("*.py")]
    heads = {head(p.parent / "__pycache__" / f"{p.stem}.cpython-313.pyc", 5) for p in sources}

    assert {(each[:2], each[4]) for each in heads} == {(PYTHON_313, UNCHECKED_HASH)}


def test_every_module_imports_from_the_artifact_alone():
    task = NATIVE_BUILD / "FireFunction"
    paths = (path.relative_to(task) for folder in OURS for path in (task / folder).rglob("*.py"))
    modules = [".".join(path.with_suffix("").parts).removesuffix(".__init__") for path in paths]
    importing = "import sys; [*map(__import__, sys.argv[1:])]"

    subprocess.run([PYTHON, "-SBc", importing, *modules], cwd=task, env={}, check=True)
