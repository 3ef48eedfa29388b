"""Each module's `app` adds commands. Heavy imports go inside them, so `--help` is quick."""
