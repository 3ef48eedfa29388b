"""A person in a chat, and an agent at its tools."""

from tests.support.endpoint import Answer

REMINDER = {"text": "Remind me to send the report.", "schedule": "every Monday at 9"}
DIGEST = {"cron": "0 9 * * *", "description": "Digest", "instruction": "Write the digest."}


class Room:
    """A new chat, or one that `chat` already is."""

    def __init__(self, world, api, *agents, chat=None, **fields):
        self.world, self.api = world, api
        if not chat:
            body = {"agent_ids": [agent["id"] for agent in agents], **fields}
            chat = api.post(f"/api/guilds/{agents[0]['guild_id']}/chats", body)
        self.id, self.path = chat["id"], f"/api/chats/{chat['id']}"

    def write(self, text, **fields):
        """Nobody answers until time passes."""
        self.world.clock.advance(milliseconds=1)
        return self.api.post(f"{self.path}/messages", {"text": text, **fields})

    def say(self, text, **fields):
        message = self.write(text, **fields)
        self.world.drain()
        return message

    @property
    def messages(self):
        """Oldest first."""
        return self.api.items(f"{self.path}/messages")[::-1]

    @property
    def lines(self):
        return [f"{message['author']}: {message['text']}" for message in self.messages]


class Tools:
    """Each tool is a method, which gives the JSON answer."""

    def __init__(self, api, path="/api/tools"):
        self.api, self.path = api, path

    @classmethod
    def of(cls, api, agent, name="Operator", **fields):
        guild = {"id": agent["guild_id"]}
        return cls(api.acting_as(guild, "agent", name, agent_id=agent["id"], **fields))

    @classmethod
    def of_run(cls, api, wake_up):
        return cls(api.using(wake_up["callback"]["token"]), f"/api/runs/{wake_up['run_id']}/tools")

    @property
    def offered(self):
        return {tool["name"]: tool for tool in self.api.get(self.path)}

    def __getattr__(self, tool):
        return lambda **arguments: self.api.post(f"{self.path}/{tool}", arguments)


def calling(api, tool, **arguments):
    """A webhook agent that calls one tool with its callback token, and answers what it read."""
    return lambda call: Answer(
        body=getattr(Tools.of_run(api, call.data), tool)(**arguments)["text"]
    )


def routines_of(api, agent):
    return api.get(f"/api/agents/{agent['id']}/schedules")


def last_change(api, guild):
    return api.get(f"/api/guilds/{guild['id']}/changes")["items"][0]
