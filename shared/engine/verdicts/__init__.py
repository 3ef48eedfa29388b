"""Each module's `health_changed(tx, rt, before, after, definition, now)` hears of a new verdict.

It is called in the transaction that writes the routine, and may add one action to it.
"""
