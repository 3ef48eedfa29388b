import os
import subprocess
import sys

import pytest

from tests.simulation.guards import GUARDS, ROOT
from tests.simulation.simulation import simulate


@pytest.mark.parametrize("seed", range(30))
def test_the_promises_hold(seed):
    verdict = simulate(seed)

    assert verdict.faults == [], f"See it with: python -m tests.simulation --trace {seed}"
    assert verdict.tally["calls"] > 10


def test_a_seed_does_the_same_in_another_process():
    code = "from tests.simulation.simulation import simulate; print(simulate(3).fingerprint)"
    environment = os.environ | {"PYTHONHASHSEED": "1"}

    printed = subprocess.check_output([sys.executable, "-c", code], cwd=ROOT, env=environment)

    assert printed.decode().strip() == simulate(3).fingerprint


def test_each_guard_is_where_its_removal_looks_for_it():
    moved = [g.name for g in GUARDS if (ROOT / g.file).read_text().count(g.text) != 1]

    assert moved == [], "Update their text in tests/simulation/guards.py"
