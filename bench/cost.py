"""A month's bill. `make cost` writes the whole of it to docs/cost.md."""

from bench.support.figures import figure
from bench.support.prices import month
from bench.support.usage import measured


def run():
    usage = measured()
    figure("an idle stack, with the free tier", sum(month(usage, 0).values()), "$/month", most=2)
    figure("1,000 wake-ups a day", sum(month(usage, 1000).values()), "$/month")
    figure("a million wake-ups a day", sum(month(usage, 10**6).values()), "$/month")
