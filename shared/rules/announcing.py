"""When a run is worth telling people about."""

MOST_ANNOUNCEMENTS = 20
"""For one routine in a day. The rest go in hourly summaries."""
FAILURES_WORTH_TELLING = 2
