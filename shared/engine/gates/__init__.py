"""Each module's `bar(scene, run, now)` may give a reason not to start a run."""
