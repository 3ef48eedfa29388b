"""A command as an agent. Run: routines work --agent NAME -- python examples/command_agent.py"""

import json
import os
import shutil
import sys
from pathlib import Path

message = sys.stdin.read().strip()
print(f"Woken by: {message}", file=sys.stderr)

# Plain text on standard output would do. JSON lets the agent keep a Memory, too.
wake_up = json.loads(Path(os.environ["ROUTINES_WAKE_UP"]).read_text())["data"]
checks = int(wake_up.get("memory") or 0) + 1
free = shutil.disk_usage(Path.home()).free // 2**30
print(json.dumps({"output": f"Check {checks}: {free} GB free.", "memory": str(checks)}))
