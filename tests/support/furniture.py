"""A guild with one of everything, so that each id in each route can be a real one."""

from tests.support.chats import DIGEST, Tools
from tests.support.endpoint import Answer
from tests.support.server import eventually


def furnish(api, endpoint, settle=lambda: None, guild=None):
    """The ids, by the names that routes give them, and the callback token of the run."""
    guild = guild or api.guild()
    home = f"/api/guilds/{guild['id']}"
    agent = api.agent(guild, endpoint.runner())
    channel = api.post(f"{home}/channels", {"name": "ops", "kind": "webhook", "url": endpoint.url})
    delivering = api.routine(api.agent(guild, name="Herald"), deliver_to=["ops"])
    failing = api.routine(api.agent(guild, endpoint.runner(), "Unwell"))
    routine = api.routine(agent)

    def called_for(each, answer):
        calls = len(endpoint.calls)
        endpoint.will(answer)
        api.post(f"/api/agents/{each['agent_id']}/schedules/{each['id']}/run")
        settle()
        return endpoint.wait_for(calls + 1)

    called_for(delivering, Answer())
    called_for(failing, Answer(500))
    wake_up = called_for(routine, Answer(202)).data
    coach = api.agent(guild, name="Coach", coach=True)
    edit = {"action": "edit", "schedule_id": routine["id"], "instruction": "Be brief."}
    job = DIGEST | {"source": "crm", "owner": {"name": "Sync"}, "runner": {"kind": "echo"}}
    token = api.post(f"{home}/tokens", {"name": "Guest", "role": "viewer"})
    made = {
        "guild_id": guild,
        "agent_id": agent,
        "schedule_id": routine,
        "channel_id": channel,
        "token_id": token,
        "person_id": api.post(f"{home}/people", {"name": "Colleague"}),
        "invitation_id": api.post(f"{home}/invitations", {"name": "Newcomer"}),
        "hold_id": api.post(f"/api/agents/{coach['id']}/busy", {"seconds": 3600}),
        "batch_id": api.post(f"{home}/schedules/pause", {"schedule_ids": [failing["id"]]}),
        "chat_id": api.post(f"{home}/chats", {"agent_ids": [agent["id"]]}),
        "connection_id": api.post(f"{home}/connections", {"name": "desk"}),
        "lifecycle_id": api.post(f"{home}/lifecycles", {"name": "x", "prepare_url": endpoint.url}),
        "job_id": api.post(f"{home}/jobs", job),
        "delivery_id": eventually(lambda: api.items(f"{home}/deliveries"))[0],
        "item_id": eventually(lambda: api.items(f"{home}/attention"))[0],
    }
    ids = {name: thing["id"] for name, thing in made.items()} | {
        "run_id": wake_up["run_id"],
        "proposal_id": Tools.of(api, coach, "Coach").studio_edit_routine(**edit)["proposal_id"],
    }
    return ids, wake_up["callback"]["token"]
