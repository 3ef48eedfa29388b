import os
import platform
import sys
from importlib import import_module
from pathlib import Path
from pkgutil import iter_modules

from tests.support.environment import isolate

isolate()
found = iter_modules([str(Path(__file__).parent)])
names = [module.name for module in found if not module.ispkg and module.name != "__main__"]
if unknown := [name for name in sys.argv[1:] if name not in names]:
    sys.exit(f"There is no benchmark {unknown[0]}. Choose from: {', '.join(names)}.")
print(f"{os.cpu_count()} cores, {platform.machine()}, Python {platform.python_version()}")
for name in sys.argv[1:] or names:
    print(f"\n{name}", flush=True)
    import_module(f"bench.{name}").run()
