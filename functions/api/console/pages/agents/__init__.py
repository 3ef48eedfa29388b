"""The list of agents, and the tabs of one agent's page."""

from functions.api.console.pages.agents import chat, overview, settings
from functions.api.console.routing import Routes

routes = Routes(rules=[*overview.routes.rules, *chat.routes.rules, *settings.routes.rules])
