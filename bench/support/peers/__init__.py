"""The peers. Each runs as a script, in an environment of their own."""
