"""`sam local` needs Docker to run a function, but not to work out what it would run."""

import json
import os
import subprocess

from infra.aws.template import ROOT
from tests.support.deployment import sample

READ_AS_SAM_LOCAL_DOES = """
import json
from samcli.commands.local.lib.local_lambda import LocalLambdaRunner
from samcli.lib.providers.api_provider import ApiProvider
from samcli.lib.providers.sam_function_provider import SamFunctionProvider
from samcli.lib.providers.sam_stack_provider import SamLocalStackProvider

stacks, _ = SamLocalStackProvider.get_stacks(".aws-sam/build/template.yaml")
[route] = ApiProvider(stacks).api.routes
functions = SamFunctionProvider(stacks)
with open("events/env.json") as file:
    runner = LocalLambdaRunner(None, functions, ".", ".", env_vars_values=json.load(file))
function = functions.get(route.function_name)
variables = runner._make_env_vars(function).resolve()
print(json.dumps([route.path, route.payload_format_version, function.name, variables]))
"""


def test_start_api_would_send_every_path_to_the_api_function_with_the_env_files_variables():
    command = [ROOT / ".venv-tools/sam/bin/python", "-c", READ_AS_SAM_LOCAL_DOES]
    no_docker = {"DOCKER_HOST": f"unix://{ROOT}/absent"}

    read = subprocess.check_output(command, cwd=ROOT, env=os.environ | no_docker)

    *route, variables = json.loads(read)
    assert route == ["$default", "2.0", "ApiFunction"]
    assert variables.items() >= sample("env")["Parameters"].items()
