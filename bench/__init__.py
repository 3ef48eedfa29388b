"""Benchmarks. Each module here has a `run()`, and `python -m bench [NAME…]` runs them."""
