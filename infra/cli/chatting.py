"""One person's chat with one agent."""

from itertools import islice

from infra.cli import display
from infra.cli.client import Json
from infra.cli.following import finished
from infra.cli.session import Session
from infra.cli.text import print_json, say, tell

_NAME = "Terminal"
_RECALLED = 6


class Conversation:
    """A chat is made only once there is something to say in it."""

    def __init__(self, session: Session, agent: Json, *, new: bool) -> None:
        self._session, self._client, self._agent = session, session.client, agent
        self._chat = None if new else self._latest()
        self._read = self._chat["messages"] if self._chat else 0

    def recall(self) -> None:
        if self._chat:
            for message in reversed(list(islice(self._client.items(self._path), _RECALLED))):
                _show(message, named=True)

    def send(self, text: str, *, named: bool = False) -> bool:
        """Print the answer when it comes. False if the agent's run did not succeed."""
        if not self._chat:
            body = {"agent_ids": [self._agent["id"]], "name": _NAME}
            self._chat = self._client.post(f"{self._session.path}/chats", body)
        sent = self._client.post(self._path, {"text": text})
        started = [self._client.get(f"/api/runs/{each}") for each in sent["run_ids"]]
        runs = [finished(self._session, run) for run in started]
        self.catch_up(named=named, but=sent["id"])
        return all(run["status"] == "succeeded" for run in runs)

    def catch_up(self, *, named: bool, but: str | None = None) -> None:
        unread = list(self._client.items(self._path, after=self._read)) if self._chat else []
        unread.sort(key=lambda message: message["number"])
        self._read = unread[-1]["number"] if unread else self._read
        unread = [message for message in unread if message["id"] != but]
        if self._session.as_json:
            print_json(unread)
            return
        for message in unread:
            _show(message, named=named)

    @property
    def _path(self) -> str:
        return f"/api/chats/{(self._chat or {})['id']}/messages"

    def _latest(self) -> Json:
        me = self._client.get("/api/me")["person_id"]
        chats = self._client.items(f"{self._session.path}/chats", agent_id=self._agent["id"])
        mine = (c for c in chats if (c["name"], c["kind"], c["made_by"]) == (_NAME, "direct", me))
        return next(mine, None)


def _show(message: Json, *, named: bool) -> None:
    if message["speaker"] == "notice":
        tell(message["text"])
        return
    if named:
        display.line(display.bold(message["author"]), display.dim(message["routine"]))
    say(message["text"] + "\n" * named)
