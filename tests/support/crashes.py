"""A process that dies at a chosen write."""

from contextlib import contextmanager, suppress
from unittest.mock import patch


class Crash(BaseException):
    """Not an `Exception`, so that no handler gets to tidy up."""


@contextmanager
def failing(table, after, error=Crash, counts=lambda actions: True):
    """Let `after` commits through, then raise at each. Yields a list of those that were stopped."""
    commit_each, made, stopped = table.commit_each, [], []

    def commit(commits):
        if any(map(counts, commits)):
            if len(made) == after:
                stopped.append(commits)
                raise error("The table has gone.")
            made.append(commits)
        return commit_each(commits)

    with patch.object(table, "commit_each", commit), suppress(Crash):
        yield stopped
