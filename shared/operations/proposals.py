"""Proposals: an agent says what it would change, and nothing does until an operator applies it."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any, cast

from shared.engine.edits import Edit
from shared.engine.notices import quoted, raise_attention, withdraw_attention
from shared.engine.revising import (
    add_routine,
    described,
    remove_routine,
    revise_routine,
    with_pause,
)
from shared.operations.access import (
    entries_of,
    found,
    operated_agent,
    routine_of,
    visible,
    visible_guild,
)
from shared.operations.callers import Caller
from shared.operations.editing import change, create
from shared.operations.listing import newest_first
from shared.operations.schedules import NewSchedule, SchedulePatch, define, patched
from shared.operations.vetting import Saving
from shared.operations.vetting.twins import Drafted, same_routine
from shared.rules.errors import Conflict, Invalid
from shared.rules.ids import guild_of, timed_id
from shared.store.records.guilds import Guild
from shared.store.records.notices import News
from shared.store.records.proposals import Proposal, ProposalStatus
from shared.store.records.routines import Definition, Entry, PauseCause, Routine
from shared.store.store import Store
from shared.views.pages import PAGE, Page
from shared.views.proposals import ProposalView, is_stale, proposal_view

_MOST_EXAMINED = 200
MOST_PENDING = 50


def propose_create(
    caller: Caller, agent_id: str, given: NewSchedule, chat_id: str | None
) -> Proposal:
    def work(edit: Edit) -> Proposal:
        trial = Edit.begin(caller.rt, edit.guild_id, edit.actor)
        definition = define(trial, caller, *operated_agent(caller, agent_id), given)
        after = add_routine(trial, agent_id, definition, paused=given.pause)
        return _file(edit, chat_id, agent_id, action="create", **_outcome(after, given))

    return change(caller, guild_of(agent_id), work)


def propose_edit(
    caller: Caller, agent_id: str, schedule_id: str, patch: SchedulePatch, chat_id: str | None
) -> Proposal:
    def work(edit: Edit) -> Proposal:
        trial = Edit.begin(caller.rt, edit.guild_id, edit.actor)
        guild, agent = operated_agent(caller, agent_id)
        before = routine_of(caller, agent, schedule_id)
        after = revise_routine(trial, before, patched(trial, caller, guild, agent, before, patch))
        if after.routine.edition == before.routine.edition:
            raise Invalid("The routine is already like that. Give only what should change.")
        fields = _outcome(after, patch) | _origin(before)
        return _file(edit, chat_id, agent_id, action="edit", **fields)

    return change(caller, guild_of(agent_id), work)


def propose_delete(
    caller: Caller, agent_id: str, schedule_id: str, chat_id: str | None
) -> Proposal:
    def work(edit: Edit) -> Proposal:
        before = routine_of(caller, operated_agent(caller, agent_id)[1], schedule_id)
        return _file(edit, chat_id, agent_id, action="delete", **_origin(before))

    return change(caller, guild_of(agent_id), work)


def list_proposals(
    caller: Caller,
    guild_id: str,
    *,
    status: ProposalStatus | None = None,
    cursor: str | None = None,
    limit: int = PAGE,
) -> Page[ProposalView]:
    """Newest first. With a `status` a page may be short, and its cursor goes on from there."""
    visible_guild(caller, guild_id)
    store, among = caller.rt.store, _MOST_EXAMINED if status else None
    proposals, cursor = newest_first(
        store,
        Proposal,
        guild_id,
        cursor,
        limit,
        where=lambda each: status in (None, each.status),
        among=among,
    )
    return Page[ProposalView](items=_views(store, guild_id, proposals), next_cursor=cursor)


def get_proposal(caller: Caller, proposal_id: str) -> ProposalView:
    proposal = visible(caller, Proposal, proposal_id, "proposal")
    return _views(caller.rt.store, proposal.guild_id, [proposal])[0]


def apply_proposal(caller: Caller, proposal_id: str) -> ProposalView:
    """The change is the operator's, and links to the message, run and call that proposed it."""

    def work(edit: Edit) -> ProposalView:
        proposal = _pending(caller, proposal_id)
        links = proposal.by.model_dump(include={"run_id", "tool_call_id", "message_id"})
        edit.actor = caller.actor.but(proposal_id=proposal.id, **links)
        schedule_id = _carry_out(edit, replace(caller, actor=edit.actor), proposal)
        return _decide(edit, caller, proposal.but(schedule_id=schedule_id), "applied")

    return create(caller, guild_of(proposal_id), ProposalView, work)


def dismiss_proposal(caller: Caller, proposal_id: str) -> ProposalView:
    def work(edit: Edit) -> ProposalView:
        return _decide(edit, caller, _pending(caller, proposal_id), "dismissed")

    return create(caller, guild_of(proposal_id), ProposalView, work)


def _origin(before: Entry) -> dict[str, Any]:
    routine = before.routine
    return {"schedule_id": routine.id, "edition": routine.edition, "before": described(before)}


def _outcome(after: Entry, given: NewSchedule) -> dict[str, Any]:
    return {
        "definition": after.definition.but(version=None),
        "paused": after.routine.paused is not None,
        "named": tuple(sorted(given.model_fields_set)),
        "after": described(after),
    }


def _file(edit: Edit, chat_id: str | None, agent_id: str, **fields: Any) -> Proposal:
    """Stage the proposal, unless the same one is already waiting."""
    routine = fields.get("before") or fields["after"]
    proposal = Proposal(
        guild_id=edit.guild_id,
        id=timed_id("prp", edit.guild_id, edit.now),
        summary=f'{fields["action"].title()} "{routine["description"]}"',
        agent_id=agent_id,
        by=edit.actor,
        chat_id=chat_id,
        created_at=edit.now,
        expires_at=edit.now + edit.rt.settings.retention,
        **fields,
    )
    recent = edit.rt.store.query(Proposal, edit.guild_id, descending=True, limit=_MOST_EXAMINED)
    pending = [each for each in recent if each.status == "pending"]
    if twin := next((each for each in pending if _alike(each, proposal)), None):
        return twin
    if sum(each.by.agent_id == edit.actor.agent_id for each in pending) >= MOST_PENDING:
        detail = f"{MOST_PENDING} proposals are waiting. An operator must decide some first."
        raise Conflict(detail, code="limit-reached")
    # Writing the ledger keeps two calls at once from both finding no twin.
    edit.tx.put(edit.tx.latest(edit.ledger))
    _ask_for_a_decision(edit, proposal)
    return edit.tx.put(proposal)


def _ask_for_a_decision(edit: Edit, proposal: Proposal) -> None:
    news = News(
        topic="approval",
        title=f"An agent working for {quoted(proposal.by.name)} proposes: {proposal.summary}",
        detail=f"Apply or dismiss {proposal.id}. Nothing changes until then.",
        agent_id=proposal.agent_id,
        schedule_id=proposal.schedule_id,
        run_id=proposal.by.run_id,
        proposal_id=proposal.id,
    )
    guild = edit.rt.store.get(Guild, edit.guild_id, edit.guild_id)
    if guild and (item := raise_attention(edit.tx, edit.rt, guild, news, once=proposal.id)):
        edit.tx.put(item.but(expires_at=proposal.expires_at))


def _alike(old: Proposal, new: Proposal) -> bool:
    subject = {"action", "agent_id", "schedule_id", "edition", "paused"}
    if old.model_dump(include=subject) != new.model_dump(include=subject):
        return False
    if old.action == "create" and old.definition and new.definition:
        drafts = Drafted(old.definition, old.created_at), Drafted(new.definition, new.created_at)
        return same_routine(*drafts)
    return old.after == new.after


def _pending(caller: Caller, proposal_id: str) -> Proposal:
    _, proposal = found(caller, Proposal, proposal_id, "proposal")
    operated_agent(caller, proposal.agent_id)
    if proposal.status != "pending":
        detail = f"This proposal has been {proposal.status}. Ask the agent for a new one."
        raise Conflict(detail, code="already-decided")
    return proposal


def _carry_out(edit: Edit, caller: Caller, proposal: Proposal) -> str:
    """Stage the change, and return its routine's id."""
    store, schedule_id = caller.rt.store, proposal.schedule_id
    routine = store.get(Routine, edit.guild_id, schedule_id) if schedule_id else None
    if is_stale(proposal, routine):
        raise _stale("The routine has changed since this was proposed")
    if not routine:
        return _save(edit, caller, proposal, None).routine.id
    [before] = entries_of(store, [routine])
    if proposal.action == "delete":
        remove_routine(edit, before)
    else:
        _save(edit, caller, proposal, before)
    return routine.id


def _save(edit: Edit, caller: Caller, proposal: Proposal, before: Entry | None) -> Entry:
    """It is checked again, since its chat or the guild's limits may have changed meanwhile."""
    guild, agent = operated_agent(caller, proposal.agent_id)
    old, new = before.definition if before else None, cast("Definition", proposal.definition)
    saving = Saving(edit, caller, guild, agent, old, new, frozenset(proposal.named))
    definition = saving.vetted("routine")
    cause: PauseCause | None = "person" if proposal.paused else None
    if before:
        after = revise_routine(edit, before, with_pause(Entry(before.routine, definition), cause))
    else:
        after = add_routine(edit, agent.id, definition, paused=cause)
    if saving.changed("cadence") and not (after.routine.plan.next_run_at or new.cadence.event):
        raise _stale("The time that this proposed has passed")
    return after


def _stale(what: str) -> Conflict:
    return Conflict(f"{what}. Dismiss it, and ask the agent for a new one.", code="stale")


def _decide(edit: Edit, caller: Caller, proposal: Proposal, status: ProposalStatus) -> ProposalView:
    decided = proposal.but(status=status, decided_by=caller.actor, decided_at=edit.now)
    withdraw_attention(edit.tx, edit.rt, edit.guild_id, proposal.id)
    return proposal_view(edit.tx.put(decided), None)


def _views(store: Store, guild_id: str, proposals: Sequence[Proposal]) -> list[ProposalView]:
    ids = {each.schedule_id for each in proposals if each.schedule_id and each.status == "pending"}
    routines = store.get_many(Routine, guild_id, ids)
    return [proposal_view(each, routines.get(each.schedule_id or "")) for each in proposals]
