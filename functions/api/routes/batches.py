"""Batches, and undoing one."""

from aws_lambda_powertools.event_handler.router import APIGatewayHttpRouter

from functions.api.requests import caller
from shared.operations import batches
from shared.views.batches import BatchResult, BatchView, Undone

router = APIGatewayHttpRouter()


@router.get("/api/guilds/<guild_id>/batches", summary="List the batches that can be undone")
def list_undoable(guild_id: str) -> list[BatchView]:
    return batches.list_undoable(caller(), guild_id)


@router.get("/api/guilds/<guild_id>/batches/<batch_id>", summary="Read a batch")
def get_batch(guild_id: str, batch_id: str) -> BatchResult:
    return batches.get_batch(caller(), guild_id, batch_id)


@router.post("/api/guilds/<guild_id>/batches/<batch_id>/undo", summary="Undo a batch")
def undo_batch(guild_id: str, batch_id: str) -> Undone:
    return batches.undo_batch(caller(), guild_id, batch_id)
