"""Takes from a built package what botocore knows of the services that no function may call.

botocore lists every service and reads every endpoint at each cold start.
"""

import json
import re
import shutil
import sys
from pathlib import Path

from infra.aws.template import template


def services() -> tuple[str, ...]:
    """How their names begin: `bedrock` stands for `bedrock-runtime` too."""
    actions = re.findall(r'"([a-z0-9-]+):[A-Z]\w+"', json.dumps(template()["Resources"]))
    return tuple(sorted(set(actions)))


def slim(task: Path) -> None:
    data, kept = task / "botocore/data", services()
    for folder in data.iterdir():
        if folder.is_dir() and not folder.name.startswith(kept):
            shutil.rmtree(folder)
    endpoints = json.loads((data / "endpoints.json").read_bytes())
    for partition in endpoints["partitions"]:
        known = partition["services"]
        partition["services"] = {name: known[name] for name in known if name.startswith(kept)}
    (data / "endpoints.json").write_text(json.dumps(endpoints))


if __name__ == "__main__":
    slim(Path(sys.argv[1]))
