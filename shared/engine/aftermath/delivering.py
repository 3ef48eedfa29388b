"""A routine's output sets off for its channels. The run has succeeded whether or not it arrives."""

from shared.engine.closing import Closing
from shared.engine.notices import new_delivery
from shared.rules.channels import channels_for
from shared.rules.markers import for_readers
from shared.rules.runs import Status
from shared.store.records.channels import Delivery


def after_run(closing: Closing) -> None:
    scene, run = closing.scene, closing.tx.latest(closing.run)
    if run.status is not Status.SUCCEEDED or not run.schedule_id or not scene.definition:
        return
    channels = channels_for(scene.definition, scene.agent)
    if not channels or not for_readers(closing.result.output):
        return
    closing.run = closing.tx.put(run.but(deliveries=len(channels)))
    for key, channel in zip(Delivery.keys_of(closing.run), channels, strict=True):
        delivery = new_delivery(scene.rt, run.guild_id, key.sk, "output", closing.now)
        closing.tx.put(
            delivery.but(
                channel=channel, agent_id=run.agent_id, schedule_id=run.schedule_id, run_id=run.id
            )
        )
