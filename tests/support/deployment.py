"""The built artifact, deployed as template.yaml says on ministack and a loopback Lambda."""

import json
import secrets
import threading

from infra.aws.template import ROOT, create_table
from shared.clock import Clock
from shared.store.dynamo import DynamoTable
from shared.store.store import Store
from tests.support.api import ADMIN_TOKEN, Api
from tests.support.lambdas import NATIVE_BUILD, Instance, serve
from tests.support.stack import FUNCTIONS, Stack


def sample(name):
    return json.loads((ROOT / f"events/{name}.json").read_text())


def make_resources(client, name, **parameters):
    """Make the table, the secrets, the topic and the queue with `client(service)`."""
    create_table(client("dynamodb"), f"{name}-Table")
    physical = {
        key: client("secretsmanager").create_secret(Name=f"{name}-{key}", SecretString=value)["ARN"]
        for key, value in (("AdminToken", ADMIN_TOKEN), ("SealingKey", secrets.token_hex(24)))
    }
    physical["Alerts"] = client("sns").create_topic(Name=f"{name}-Alerts")["TopicArn"]
    physical["FireQueue"] = client("sqs").create_queue(QueueName=f"{name}-FireQueue")["QueueUrl"]
    return Stack(name, physical, **parameters)


class Deployment:
    """Each function has the template's variables, with the two endpoints filled in, and `more`."""

    def __init__(self, aws, folder, more=None, **parameters):
        self.stack = make_resources(aws.client, f"routines-{secrets.token_hex(3)}", **parameters)
        self.store = Store(
            DynamoTable(aws.client("dynamodb"), self.stack.ref("Table")), Clock().now
        )
        self.invocations = []
        self.holding, self.held = False, []
        """While holding, invokes of the fire function are kept in `held` and not carried out."""
        self._folder, self._instances = folder, []
        self._idle = {name: [] for name in FUNCTIONS}
        self._stopping = threading.Event()
        self._lambda = serve(self._answer_as_lambda)
        self._variables = (more or {}) | {
            "AWS_ENDPOINT_URL": aws.url,
            "AWS_ENDPOINT_URL_LAMBDA": f"http://127.0.0.1:{self._lambda.server_port}",
        }
        url = self.stack.environment("api")["ROUTINES_PUBLIC_URL"]
        self.api = Api(url, handle=lambda event: self.invoke("api", event).result(60))
        self._poller = threading.Thread(target=self._poll, args=(aws.client("sqs"),), daemon=True)
        self._poller.start()

    def start(self, name):
        function = self.stack.function(name)
        instance = Instance(
            NATIVE_BUILD / f"{name.title()}Function",
            function["Handler"],
            function["FunctionName"],
            self.stack.environment(name) | self._variables,
            self._folder / f"{name}.log",
        )
        self._instances.append(instance)
        return instance

    def invoke(self, name, event, seconds=None):
        try:
            instance = self._idle[name].pop()
        except IndexError:
            instance = self.start(name)
        reply = instance.invoke(event, seconds or self.stack.function(name)["Timeout"])
        reply.add_done_callback(lambda _: self._idle[name].append(instance))
        self.invocations.append((name, event, reply))
        return reply

    def log(self, name):
        file = self._folder / f"{name}.log"
        return file.read_text() if file.exists() else ""

    def close(self):
        self.holding = True
        self._stopping.set()
        self._poller.join()
        self._lambda.shutdown()
        self._lambda.server_close()
        for instance in self._instances:
            instance.stop()

    def _answer_as_lambda(self, path, body):
        if path.rstrip("/").endswith("/account-settings"):
            limits = {"ConcurrentExecutions": 10, "UnreservedConcurrentExecutions": 10}
            return 200, {"AccountLimit": limits}, {}
        if not path.endswith(f"/functions/{self.stack.ref('FireFunction')}/invocations"):
            return 404, {}, {"x-amzn-ErrorType": "ResourceNotFoundException"}
        if self.holding:
            self.held.append(json.loads(body))
        else:
            self.invoke("fire", json.loads(body))
        return 202, {}, {}

    def _poll(self, sqs):
        """What the event source mapping does, short of its cap."""
        queue = self.stack.environment("fire")["ROUTINES_FIRE_QUEUE"]
        while queue and not self._stopping.wait(0.05):
            for message in sqs.receive_message(QueueUrl=queue).get("Messages", []):
                sqs.delete_message(QueueUrl=queue, ReceiptHandle=message["ReceiptHandle"])
                [record] = sample("fire-queued")["Records"]
                self.invoke("fire", {"Records": [record | {"body": message["Body"]}]})
