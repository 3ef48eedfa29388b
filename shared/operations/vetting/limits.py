"""The guild's limit on instructions, and the deployment's on addresses."""

from shared.operations.vetting import Saving
from shared.rules.addresses import check_url
from shared.rules.errors import Invalid
from shared.store.records.agents import Agent
from shared.store.records.routines import Definition


def vet_routine(saving: Saving[Definition]) -> Definition:
    length, limit = len(saving.after.instruction), saving.guild.instruction_limit
    if length > limit and saving.changed("instruction"):
        raise Invalid(
            f"instruction: This has {length:,} characters. Shorten it to {limit:,}, "
            "or raise the guild's instruction_limit, which goes up to 8,000.",
            field="instruction",
        )
    return saving.after


def vet_agent(saving: Saving[Agent]) -> Agent:
    if saving.changed("runner"):
        for field, url in saving.after.runner.urls.items():
            check_url(url, saving.edit.rt.settings.reach, f"runner.{field}")
    return saving.after
