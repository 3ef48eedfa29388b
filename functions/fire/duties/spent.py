"""A run has ended in a guild that has a budget."""

from shared.operations.follow_ups import total_guild_spend as perform

__all__ = ["perform"]
