"""python -m tests.simulation.guards [WORDS]: remove each guard in turn, and see it missed.

Each removal is made in a copy of the source, so the product has no switch for any. When a guard
moves, update its text here: a test fails until each is found exactly once.
"""

import re
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path
from typing import NamedTuple

ROOT = Path(__file__).parents[2]
_MOST_SLOTS = 60_000


class Guard(NamedTuple):
    name: str
    file: str
    text: str
    without: str


GUARDS = (
    Guard(
        "a write needs the version that was read",
        "shared/store/transaction.py",
        "self._put(record, record.version)",
        "self._put(record, ANY)",
    ),
    Guard(
        "a claim moves its routine on",
        "shared/engine/claims.py",
        "routine.but(plan=then, waiter_id=None,",
        "routine.but(waiter_id=None,",
    ),
    Guard(
        "only a starting run is started",
        "shared/engine/leases.py",
        "run.status is Status.STARTING and not early",
        "run.status in (Status.STARTING, Status.RUNNING) and not early",
    ),
    Guard(
        "an unknown outcome is not tried again",
        "shared/engine/outcomes.py",
        "self.reason is not Reason.OUTCOME_UNKNOWN or repeatable(scene)",
        "True",
    ),
    Guard(
        "a crash repeats only an idempotent call",
        "shared/engine/recovery.py",
        "repeatable(scene) and in_time",
        "in_time",
    ),
    Guard(
        "a repeated request gets its first answer",
        "shared/operations/editing.py",
        "if not caller.repeatable:",
        "if True:",
    ),
    Guard(
        "a repeated event starts nothing",
        "shared/engine/events.py",
        "stored if stored and not stored.expired(now) else None",
        "None",
    ),
    Guard(
        "an edit plans from the last run, on any clock",
        "shared/engine/revising.py",
        "max(edit.now, routine.changed_at, routine.last_run_at or edit.now)",
        "edit.now",
    ),
    Guard(
        "a claim needs a free agent",
        "shared/engine/claims.py",
        "scene.lock.available and not scene.agent.pulls",
        "not scene.agent.pulls",
    ),
    Guard(
        "a busy lock is not passed on",
        "shared/engine/passing.py",
        "if not lock or lock.busy(now) or",
        "if not lock or",
    ),
    Guard(
        "a host cannot take a busy agent",
        "shared/operations/holds.py",
        "if lock.busy(edit.now) or (lock.waiting and not agent.pulls):",
        "if False:",
    ),
    Guard(
        "events yield to other waiters",
        "shared/engine/admission.py",
        "yields=yields",
        "yields=False",
    ),
    Guard(
        "no call under a worn lease",
        "shared/engine/leases.py",
        "wake.run.due - now < LEASE / 2",
        "False",
    ),
    Guard(
        "a claim waits for its second",
        "shared/engine/claims.py",
        "if not rt.clock.wait_until(moment):",
        "if False:",
    ),
    Guard(
        "the item decides what is due, not the index",
        "shared/engine/claims.py",
        "routine.due_at and routine.due_at <= now",
        "routine.due_at",
    ),
    Guard(
        "a write at short notice starts a watcher",
        "shared/runtime.py",
        "self._watch_until(max(later) + _WATCH_MARGIN)",
        "pass",
    ),
    Guard(
        "a late run records the slots that it stands for",
        "shared/engine/claims.py",
        "merged_until=plan.until if plan.until != plan.slot else None",
        "merged_until=None",
    ),
    Guard(
        "a throttle after the start is waited out",
        "shared/engine/leases.py",
        "for pause in _PAUSES:",
        "for pause in ():",
    ),
    Guard(
        "a lease is renewed during the call",
        "shared/engine/outcomes.py",
        "return tx.put(run.but(due=now + LEASE))",
        "return tx.put(run.but(due=run.due if run.due - now > LEASE / 6 else now + LEASE))",
    ),
    Guard(
        "a throttle before the call is tried again",
        "functions/fire/calling.py",
        "return Hindered()",
        "raise",
    ),
    Guard(
        "our own faults do not pause a routine",
        "shared/engine/recovery.py",
        "failed(Reason.OUTCOME_UNKNOWN, _INTERRUPTED, our_fault=True)",
        "failed(Reason.OUTCOME_UNKNOWN, _INTERRUPTED)",
    ),
    Guard(
        "a stop is looked for after the start",
        "shared/engine/leases.py",
        "if reason := wake.scene.stop_reason(wake.run):",
        "if reason := None:",
    ),
    Guard(
        "the switch stops a claimed run",
        "shared/engine/scenes.py",
        "if run.under_way or not run.trigger.unattended or not self.routine:",
        "if not run.trigger.unattended or not self.guild.routines_enabled:",
    ),
    Guard(
        "slots from before the switch-on are dropped",
        "shared/engine/scenes.py",
        "self.guild.enabled_at and slot < self.guild.enabled_at",
        "False",
    ),
    Guard(
        "the breaker halts its scope at once",
        "shared/operations/breaker.py",
        "edit.tx.put(scope.but(halt=batch.id))",
        "pass",
    ),
    Guard(
        "a hold fails if the stop was lifted",
        "shared/engine/holding.py",
        "tx.check(record)",
        "pass",
    ),
    Guard(
        "a write needs its lease",
        "shared/engine/leases.py",
        "if run and run.lease and run.lease == wake.run.lease:",
        "if run:",
    ),
    Guard(
        "a claimed run comes due if its invoke is lost",
        "shared/engine/admission.py",
        "status=Status.STARTING, due=now + LEASE",
        "status=Status.STARTING",
    ),
    Guard(
        "a run that was accepted comes due at its deadline",
        "shared/engine/outcomes.py",
        "lease=None, due=run.deadline",
        "lease=None, due=None",
    ),
    Guard(
        "a freed lock is owed to its waiters",
        "shared/store/records/agents.py",
        "until=now if self.waiting else None",
        "until=None",
    ),
    Guard(
        "a switch that was cut short is finished",
        "functions/fire/duties/release.py",
        "release_guild(rt, marker)",
        "pass",
    ),
    Guard(
        "a token sees only its own guild",
        "shared/operations/access.py",
        "mine = caller.guild_id in (None, guild_id)",
        "mine = True",
    ),
    Guard(
        "an id is found only in its own guild",
        "shared/operations/access.py",
        "if caller.guild_id not in (None, guild_id):",
        "if False:",
    ),
)


def first_fault_without(guard, slots=_MOST_SLOTS):
    """The seed and the words of the first fault, or None if the simulation passed."""
    with tempfile.TemporaryDirectory() as folder:
        for package in ("functions", "shared", "tests"):
            shutil.copytree(ROOT / package, Path(folder, package))
        if guard:
            file = Path(folder, guard.file)
            source = file.read_text()
            assert source.count(guard.text) == 1, f"Update the text of: {guard.name}"
            file.write_text(source.replace(guard.text, guard.without))
        command = [sys.executable, "-m", "tests.simulation", "--stop", "--slots", str(slots)]
        done = subprocess.run(command, cwd=folder, capture_output=True, text=True)
    found = re.search(r"^Seed (\d+): (.*)", done.stdout, re.MULTILINE)
    assert found or not done.returncode, done.stderr
    return found and (int(found[1]), found[2])


def main(words):
    if fault := not words and first_fault_without(None, _MOST_SLOTS // 10):
        return f"The simulation fails with every guard in place: {fault}"
    chosen = [guard for guard in GUARDS if not words or any(word in guard.name for word in words)]
    missed = 0
    for guard in chosen:
        fault = first_fault_without(guard)
        missed += not fault
        verdict = f"seed {fault[0]}: {fault[1][:60]}" if fault else "NOT CAUGHT"
        print(f"{guard.name:50} {verdict}", flush=True)
    print(f"{len(chosen) - missed} of {len(chosen)} removals were caught.")
    return bool(missed)


if __name__ == "__main__":
    sys.exit(main(sys.argv[1:]))
