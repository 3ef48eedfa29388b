"""The standing cast of the tests: a deployment, its callers and its agents."""
