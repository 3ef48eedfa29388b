"""How often Python looks for cycles."""

import gc


def collect_seldom() -> None:
    """By default it looks every 700 objects, so one large read sets off passes over all memory."""
    gc.set_threshold(20_000)
