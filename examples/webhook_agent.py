"""A webhook agent. Run: SIGNING_SECRET=whsec_… python examples/webhook_agent.py [PORT]"""

import os
import sys

from aiohttp import web
from standardwebhooks import Webhook, WebhookVerificationError

webhook = Webhook(os.environ["SIGNING_SECRET"])


async def wake(request: web.Request) -> web.Response:
    try:
        wake_up = webhook.verify(await request.read(), dict(request.headers))["data"]
    except (WebhookVerificationError, ValueError):
        return web.Response(status=401, text="The signature is wrong.")
    print(f"Woken for {wake_up['scheduled_for']}: {wake_up['instruction']}", flush=True)
    return web.json_response({"output": f"Did this: {wake_up['instruction']}"})


app = web.Application()
app.router.add_post("/wake", wake)
web.run_app(app, host="127.0.0.1", port=int(sys.argv[1]) if sys.argv[1:] else 8750)
