"""What `make deploy`, `make token`, `make rotate-token` and `make local-aws` run."""

import json
import signal
import sys
from contextlib import suppress

from botocore.exceptions import BotoCoreError, ClientError
from typer import Typer

from infra.aws import deploying
from infra.aws.emulator import emulator
from infra.aws.template import ROOT, create_table
from infra.local.invoking import SAMPLE_TOKEN
from shared.rules.errors import Refusal

app = Typer(add_completion=False, pretty_exceptions_enable=False, rich_markup_mode=None)


@app.command()
def deploy(stack: str = "routines", parameters: str = "") -> None:
    given = deploying.read_parameters(parameters)
    print(f"\n{deploying.deploy(deploying.Stack.named(stack), given)}")


@app.command()
def token(stack: str = "routines") -> None:
    print(deploying.Stack.named(stack).token())


@app.command()
def rotate_token(stack: str = "routines") -> None:
    deploying.Stack.named(stack).rotate_token()
    print(f"Within a minute, only the new token works. `make -s token STACK={stack}` prints it.")


@app.command()
def local(host: str = "127.0.0.1", port: int = 4566) -> None:
    """Serve the table and the secrets that events/env.json names."""
    names = json.loads((ROOT / "events/env.json").read_text())["Parameters"]
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    with suppress(KeyboardInterrupt), emulator(host, port) as aws:
        create_table(aws.client("dynamodb"), names["ROUTINES_TABLE"])
        for variable in ("ROUTINES_TOKEN_SECRET", "ROUTINES_SEALING_KEY_SECRET"):
            secret = {"Name": names[variable], "SecretString": SAMPLE_TOKEN}
            aws.client("secretsmanager").create_secret(**secret)
        print(f"The table is at {aws.url}, and the admin token is {SAMPLE_TOKEN}.", flush=True)
        print("Ctrl-C stops it, and its data goes with it.", flush=True)
        signal.pause()


try:
    app()
except Refusal as refusal:
    sys.exit(refusal.detail)
except (BotoCoreError, ClientError) as error:
    sys.exit(f"{error}\nCheck the AWS credentials: `aws sts get-caller-identity` should answer.")
