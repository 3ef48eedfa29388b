"""The web console. Each module of `pages` answers the addresses that begin with its name."""
