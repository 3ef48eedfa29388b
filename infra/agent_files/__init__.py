"""Reading `agent.md` files into a manifest. They are never written."""
