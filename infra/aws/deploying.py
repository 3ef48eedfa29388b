"""Building and deploying a stack, with concurrency settings that its account will take."""

import json
import os
import re
import secrets
import shlex
import subprocess
from dataclasses import dataclass
from typing import Any

import boto3
from botocore.exceptions import ClientError

from infra.aws.template import ROOT, template
from shared.rules.errors import Conflict, Invalid, Unavailable

SAM = ROOT / ".venv-tools/sam/bin/sam"
CAP = "FireConcurrencyCap"
_KEPT_UNRESERVED = 100
"""Lambda refuses a reservation that would leave the account less than this."""
_LEAST_WARM = 4000
"""What a new table takes. DynamoDB refuses to lower it."""
_BEYOND_UPDATE = ("ROLLBACK_COMPLETE", "ROLLBACK_FAILED", "DELETE_FAILED")
_STACK_NAME = re.compile(r"[A-Za-z][A-Za-z0-9-]{0,56}")
"""With `-ticker`, it must fit the 64 characters of a function's name."""


@dataclass(frozen=True)
class Stack:
    name: str
    session: boto3.Session

    @classmethod
    def named(cls, name: str) -> "Stack":
        if not _STACK_NAME.fullmatch(name):
            raise Invalid("STACK: Give up to 57 letters, digits and hyphens, a letter first.")
        # The AWS CLI reads AWS_REGION first, and boto3 does not read it at all.
        session = boto3.Session(region_name=os.environ.get("AWS_REGION") or None)
        if not session.region_name:
            raise Invalid("No AWS region is set. Set AWS_REGION, or run `aws configure`.")
        return cls(name, session)

    def parameters(self) -> dict[str, str]:
        """Empty if there is no such stack."""
        found = self._description().get("Parameters", [])
        return {each["ParameterKey"]: each["ParameterValue"] for each in found}

    def require_deployable(self) -> None:
        """A first deploy that fails leaves a stack that can only be deleted."""
        if (status := self._description().get("StackStatus")) in _BEYOND_UPDATE:
            where = f"--stack-name {self.name} --region {self.session.region_name}"
            raise Conflict(
                f"The stack {self.name} is {status}, and CloudFormation cannot update it. "
                "Delete it, and deploy again with all of your PARAMETERS:\n\n"
                f"  {SAM.relative_to(ROOT)} delete {where}"
            )

    def outputs(self) -> dict[str, str]:
        if not (found := self._description().get("Outputs")):
            where = f"{self.name} in {self.session.region_name}"
            raise Invalid(f"There is no stack {where}. Check STACK and AWS_REGION.")
        return {each["OutputKey"]: each["OutputValue"] for each in found}

    def token(self) -> str:
        secret = self.outputs()["AdminTokenSecret"]
        return str(self._client("secretsmanager").get_secret_value(SecretId=secret)["SecretString"])

    def rotate_token(self) -> None:
        self._client("secretsmanager").put_secret_value(
            SecretId=self.outputs()["AdminTokenSecret"], SecretString=secrets.token_hex(24)
        )

    def unreserved_concurrency(self) -> int:
        limits = self._client("lambda").get_account_settings()["AccountLimit"]
        return int(limits["UnreservedConcurrentExecutions"])

    def _description(self) -> Any:
        try:
            return self._client("cloudformation").describe_stacks(StackName=self.name)["Stacks"][0]
        except ClientError as error:
            # A missing stack has no error code of its own.
            if "does not exist" not in error.response["Error"]["Message"]:
                raise
            return {}

    def _client(self, service: Any) -> Any:
        return self.session.client(service)


def deploy(stack: Stack, given: dict[str, str]) -> str:
    """Returns what to tell the user. A parameter that is not given keeps its last value."""
    stack.require_deployable()
    deployed = stack.parameters()
    check_warmth(deployed, given)
    if CAP not in given:
        cap = fire_cap(stack.unreserved_concurrency(), deployed, given)
        given = given | {CAP: str(cap)}
    overrides = [f"{name}={json.dumps(value, ensure_ascii=False)}" for name, value in given.items()]
    where = ["--stack-name", stack.name, "--region", stack.session.region_name]
    _sam("build")
    _sam("deploy", *where, "--s3-prefix", stack.name, "--parameter-overrides", *overrides)
    return _summary(stack)


def read_parameters(text: str) -> dict[str, str]:
    """SAM would pass over a misspelt name in silence."""
    names = {name.lower(): name for name in template()["Parameters"]}
    try:
        words = shlex.split(re.sub(r"\s*,\s*", ",", text))
    except ValueError:
        raise Invalid("PARAMETERS: A quotation mark is not closed. Close it.") from None
    given = {}
    for word in words:
        name, equals, value = word.partition("=")
        if not equals or name.lower() not in names:
            known = ", ".join(names.values())
            raise Invalid(f"PARAMETERS: Cannot read {word!r}. Write Name=value, with: {known}.")
        given[names[name.lower()]] = value
    return {
        name: _number(name, value) if _is_number(name) else value for name, value in given.items()
    }


def check_warmth(deployed: dict[str, str], given: dict[str, str]) -> None:
    """DynamoDB would refuse it only part of the way through the deploy."""
    least = max(_LEAST_WARM, int(deployed.get("WarmWriteUnits", 0)))
    if 0 < int(given.get("WarmWriteUnits", 0)) < least:
        raise Invalid(f"PARAMETERS: WarmWriteUnits cannot be lowered. Give {least} or more.")


def fire_cap(unreserved: int, deployed: dict[str, str], given: dict[str, str]) -> int:
    """0 if the account has room to reserve. Otherwise a third of it, so that two stacks fit."""
    held = _reservation(deployed) if deployed.get(CAP) == "0" else 0
    more = _reservation(deployed | given) - held
    if more <= 0 or unreserved - more >= _KEPT_UNRESERVED:
        return 0
    caps: list[int] = template()["Parameters"][CAP]["AllowedValues"]
    return max(cap for cap in caps if cap <= max(2, (unreserved + held) // 3))


def _is_number(name: str) -> bool:
    return bool(template()["Parameters"][name]["Type"] == "Number")


def _number(name: str, text: str) -> str:
    """CloudFormation's numbers may have fractions, at which the functions would fail to start."""
    if not re.fullmatch(r"[0-9]+(,[0-9]{3})*", text):
        raise Invalid(f"PARAMETERS: Give {name} as a whole number.")
    return str(int(text.replace(",", "")))


def _reservation(parameters: dict[str, str]) -> int:
    api = parameters.get("ApiConcurrency") or template()["Parameters"]["ApiConcurrency"]["Default"]
    ticker = template()["Resources"]["TickerFunction"]["Properties"]
    return int(api) + int(ticker["ReservedConcurrentExecutions"]["Fn::If"][-1])


def _sam(*arguments: str) -> None:
    if subprocess.run([SAM, *arguments], cwd=ROOT, check=False).returncode:
        raise Unavailable(f"`sam {arguments[0]}` failed. The cause is above.")


def _summary(stack: Stack) -> str:
    outputs, parameters = stack.outputs(), stack.parameters()
    lines = [
        f"Routines is deployed. The console is at {outputs['Url']}",
        "",
        f"  export ROUTINES_URL={outputs['Url']}",
        f"  export ROUTINES_TOKEN=$(make -s token STACK={stack.name})",
        "  .venv/bin/routines doctor",
        "",
    ]
    if email := parameters.get("AlarmEmail"):
        lines.append(f"Alarms go to {email}, once the link that AWS mails there is followed.")
    else:
        lines.append('Nobody gets the alarms. Deploy with PARAMETERS="AlarmEmail=<address>".')
    if parameters[CAP] != "0":
        lines.append(
            f"Fire is capped at {parameters[CAP]} invocations at once, so slow agents can make "
            "others late. To lift the cap, raise Lambda's quota to 1,000 and deploy again:\n\n"
            "  aws service-quotas request-service-quota-increase --service-code lambda "
            f"--quota-code L-B99A9384 --desired-value 1000 --region {stack.session.region_name}"
        )
    return "\n".join(lines)
