"""Each module's `prepare(invocation, wake)` runs before the agent is called."""
