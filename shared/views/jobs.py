"""A job as callers see it."""

from shared.rules.runners import Runner
from shared.store.records.routines import Owner
from shared.views.agents import SecretView
from shared.views.schedules import Schedule


class Job(Schedule):
    owner: Owner
    pause_warning: str | None
    runner: Runner


class NewJobView(Job, SecretView):
    pass
