"""The log of who changed what."""

from functions.api.console.differences import differences
from functions.api.console.responses import render
from functions.api.console.routing import Routes
from functions.api.console.showing import agent_names
from functions.api.console.visits import Visit
from functions.api.replies import Reply
from shared.operations.changes import list_changes

routes = Routes()
_A_PAGE = 30


@routes.get()
def show(visit: Visit) -> Reply:
    page = list_changes(visit.caller, visit.guild_id, visit.query.text("cursor"), _A_PAGE)
    names = agent_names(visit)
    shown = [(each, differences(each.before, each.after, names)) for each in page.items]
    return render(visit, "changes/page.html", shown=shown, cursor=page.next_cursor, names=names)
