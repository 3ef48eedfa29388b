"""template.yaml as CloudFormation would resolve it."""

import re
from fnmatch import fnmatchcase

from infra.aws.template import template

ACCOUNT, REGION = "123456789012", "us-east-1"
FUNCTIONS = ("api", "ticker", "fire")
_NOTHING = object()
_ARNS = {
    "AWS::DynamoDB::Table": "dynamodb:{where}:table/{name}",
    "AWS::Serverless::Function": "lambda:{where}:function:{name}",
    "AWS::SecretsManager::Secret": "secretsmanager:{where}:secret:{name}",
    "AWS::SQS::Queue": "sqs:{where}:{name}",
    "AWS::SNS::Topic": "sns:{where}:{name}",
}


class Stack:
    """`physical` gives what `!Ref` says of resources that were really made."""

    def __init__(self, name="routines", physical=None, **parameters):
        self.name = name
        self._physical = physical or {}
        self._values = {
            "AWS::StackName": name,
            "AWS::Region": REGION,
            "AWS::AccountId": ACCOUNT,
            "AWS::Partition": "aws",
            "AWS::URLSuffix": "amazonaws.com",
            "AWS::NoValue": _NOTHING,
        }
        for key, declared in template()["Parameters"].items():
            value = str(parameters.pop(key, declared["Default"]))
            listed = declared["Type"] == "CommaDelimitedList"
            self._values[key] = [part.strip() for part in value.split(",")] if listed else value
        assert not parameters, f"No such parameters: {parameters}"

    def resources(self, kind=None):
        """The properties of those that this stack has, by logical id."""
        return {
            key: self.properties(key)
            for key, resource in template()["Resources"].items()
            if kind in (None, resource["Type"]) and self._exists(key)
        }

    def properties(self, key):
        return self.resolve(template()["Resources"][key].get("Properties", {}))

    def function(self, name):
        return self.resolve(template()["Globals"]["Function"]) | self.properties(_id_of(name))

    def environment(self, name):
        common = self.resolve(template()["Globals"]["Function"]["Environment"]["Variables"])
        return common | self.function(name)["Environment"]["Variables"]

    def statements(self, name):
        role = template()["Resources"][_id_of(name)]["Properties"]["Role"]["Fn::GetAtt"]
        role = template()["Resources"][role.partition(".")[0]]["Properties"]
        managed = [self.properties(each["Ref"]) for each in role["ManagedPolicyArns"]]
        policies = managed + self.resolve(role["Policies"])
        return [each for policy in policies for each in policy["PolicyDocument"]["Statement"]]

    def allows(self, name, action, resource):
        effects = {
            statement["Effect"]
            for statement in self.statements(name)
            if _matches(action, statement["Action"]) and _matches(resource, statement["Resource"])
        }
        return effects == {"Allow"}

    def ref(self, key):
        if key in self._values:
            return self._values[key]
        assert self._exists(key), f"{key} is used, but its condition leaves it out"
        if key in self._physical:
            return self._physical[key]
        by_arn = template()["Resources"][key]["Type"].endswith(("::Secret", "::Topic"))
        return self.arn(key) if by_arn else self._name_of(key)

    def arn(self, key):
        assert self._exists(key), f"{key} is used, but its condition leaves it out"
        shape = _ARNS.get(template()["Resources"][key]["Type"], "other:{where}:{name}")
        return "arn:aws:" + shape.format(where=f"{REGION}:{ACCOUNT}", name=self._name_of(key))

    def resolve(self, value):
        match value:
            case {"Ref": key}:
                return self.ref(key)
            case {"Fn::GetAtt": path}:
                return self.arn(path.removesuffix(".Arn"))
            case {"Fn::If": [condition, yes, no]}:
                return self.resolve(yes if self._holds(condition) else no)
            case {"Fn::Sub": str(text)}:
                return self._substitute(text, {})
            case dict() if (name := next(iter(value), "")).startswith("Fn::"):
                return self._call(name, *self.resolve(value[name]))
            case dict():
                resolved = {key: self.resolve(inner) for key, inner in value.items()}
                return {key: inner for key, inner in resolved.items() if inner is not _NOTHING}
            case list():
                return [inner for inner in map(self.resolve, value) if inner is not _NOTHING]
        return value

    def _call(self, function, *arguments):
        return {
            "Fn::Sub": self._substitute,
            "Fn::Join": str.join,
            "Fn::Split": lambda separator, text: text.split(separator),
            "Fn::Equals": lambda one, other: str(one) == str(other),
            "Fn::Not": lambda holds: not holds,
        }[function](*arguments)

    def _substitute(self, text, variables):
        def value_of(match):
            name = match[1]
            kind = "Fn::GetAtt" if "." in name else "Ref"
            return variables[name] if name in variables else self.resolve({kind: name})

        return re.sub(r"\$\{([^}]+)\}", value_of, text)

    def _name_of(self, key):
        given = template()["Resources"][key].get("Properties", {}).get("FunctionName")
        return self.resolve(given) if given else f"{self.name}-{key}"

    def _exists(self, key):
        condition = template()["Resources"][key].get("Condition")
        return condition is None or self._holds(condition)

    def _holds(self, condition):
        return self.resolve(template()["Conditions"][condition])


def listed(value):
    return value if isinstance(value, list) else [value]


def _id_of(function):
    return f"{function.title()}Function"


def _matches(text, patterns):
    return any(fnmatchcase(text, pattern) for pattern in listed(patterns))
