"""Lifecycles: a `prepare` and a `finalize` hook under one name."""

from shared.credentials import new_signing_secret
from shared.engine.edits import Edit
from shared.engine.health import recheck
from shared.operations.access import (
    operated,
    operated_agent,
    operated_guild,
    routine_of,
    visible,
    visible_agent,
    visible_guild,
    visible_run,
)
from shared.operations.callers import Caller
from shared.operations.editing import change, create, log_difference
from shared.operations.listing import in_order
from shared.rules.addresses import check_url
from shared.rules.errors import Conflict, Invalid
from shared.rules.ids import guild_of
from shared.rules.model import Model, Name
from shared.rules.runners import Url
from shared.store.records.hooks import HookState, HookSteps, Lifecycle
from shared.views.agents import SecretView
from shared.views.hooks import LifecycleView, NewLifecycleView, StateView, StepsView
from shared.views.pages import PAGE, Page


class HookUrls(Model):
    prepare_url: Url | None = None
    finalize_url: Url | None = None


class NewLifecycle(HookUrls):
    name: Name


def create_lifecycle(caller: Caller, guild_id: str, given: NewLifecycle) -> NewLifecycleView:
    def work(edit: Edit) -> NewLifecycleView:
        operated_guild(caller, guild_id)
        lifecycle_id, secret = Lifecycle.id_for(guild_id, given.name), new_signing_secret()
        if edit.rt.store.get(Lifecycle, guild_id, lifecycle_id):
            detail = f'name: There is a lifecycle called "{given.name}" already. Edit that one.'
            raise Conflict(detail, code="name-taken", field="name")
        lifecycle = Lifecycle(
            **given.given(),
            guild_id=guild_id,
            id=lifecycle_id,
            sealed_secret=edit.rt.vault.seal(secret, lifecycle_id),
            created_at=edit.now,
            updated_at=edit.now,
        )
        edit.tx.put(_checked(edit, lifecycle))
        recheck(edit)
        summary = f'Created the lifecycle "{given.name}"'
        edit.log(lifecycle, "created", summary, after=given.model_dump(mode="json"))
        return NewLifecycleView.showing(lifecycle, signing_secret=secret)

    return create(caller, guild_id, NewLifecycleView, work)


def list_lifecycles(
    caller: Caller, guild_id: str, cursor: str | None = None, limit: int = PAGE
) -> Page[LifecycleView]:
    visible_guild(caller, guild_id)
    page, cursor = in_order(caller.rt.store, Lifecycle, guild_id, cursor, limit)
    items = [LifecycleView.showing(lifecycle) for lifecycle in page]
    return Page[LifecycleView](items=items, next_cursor=cursor)


def get_lifecycle(caller: Caller, lifecycle_id: str) -> LifecycleView:
    lifecycle = visible(caller, Lifecycle, lifecycle_id, "lifecycle")
    return LifecycleView.showing(lifecycle)


def update_lifecycle(caller: Caller, lifecycle_id: str, patch: HookUrls) -> LifecycleView:
    def work(edit: Edit) -> Lifecycle:
        old = operated(caller, Lifecycle, lifecycle_id, "lifecycle")
        new = _checked(edit, old.but(**patch.given()))
        if log_difference(edit, new, new.name, HookUrls.showing(old), HookUrls.showing(new)):
            recheck(edit)
            return edit.tx.put(new.but(updated_at=edit.now))
        return old

    return LifecycleView.showing(change(caller, guild_of(lifecycle_id), work))


def rotate_secret(caller: Caller, lifecycle_id: str) -> SecretView:
    def work(edit: Edit) -> SecretView:
        lifecycle = operated(caller, Lifecycle, lifecycle_id, "lifecycle")
        secret = new_signing_secret()
        sealed = edit.rt.vault.seal(secret, lifecycle.id)
        edit.tx.put(lifecycle.but(sealed_secret=sealed, updated_at=edit.now))
        edit.log(lifecycle, "rotated", f'Rotated the secret of the lifecycle "{lifecycle.name}"')
        return SecretView(signing_secret=secret)

    return create(caller, guild_of(lifecycle_id), SecretView, work)


def delete_lifecycle(caller: Caller, lifecycle_id: str) -> None:
    """The routines that name it need repair from then on."""

    def work(edit: Edit) -> None:
        lifecycle = operated(caller, Lifecycle, lifecycle_id, "lifecycle")
        edit.tx.delete(lifecycle)
        recheck(edit)
        edit.log(lifecycle, "deleted", f'Deleted the lifecycle "{lifecycle.name}"')

    change(caller, guild_of(lifecycle_id), work)


def get_steps(caller: Caller, run_id: str) -> StepsView:
    run = visible_run(caller, run_id)
    steps = caller.rt.store.get(HookSteps, run.guild_id, run.id)
    return StepsView.showing(steps) if steps else StepsView()


def get_state(caller: Caller, agent_id: str, schedule_id: str) -> StateView:
    routine, _ = routine_of(caller, visible_agent(caller, agent_id)[1], schedule_id)
    state = caller.rt.store.get(HookState, routine.guild_id, routine.id)
    return StateView(state=state.value, as_of=state.as_of) if state else StateView()


def clear_state(caller: Caller, agent_id: str, schedule_id: str) -> None:
    """A run that is already under way does not put it back."""

    def work(edit: Edit) -> None:
        routine, definition = routine_of(caller, operated_agent(caller, agent_id)[1], schedule_id)
        edit.tx.overwrite(HookState(guild_id=routine.guild_id, id=routine.id, as_of=edit.now))
        edit.log(routine, "cleared", f'Cleared the hooks\' state of "{definition.description}"')

    change(caller, guild_of(agent_id), work)


def _checked(edit: Edit, lifecycle: Lifecycle) -> Lifecycle:
    urls = {field: url for field, url in lifecycle.fields_of(HookUrls).items() if url}
    if not urls:
        raise Invalid("Give a prepare_url, a finalize_url or both.", field="prepare_url")
    for field, url in urls.items():
        check_url(url, edit.rt.settings.reach, field)
    return lifecycle
