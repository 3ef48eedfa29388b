"""Each module's `after_run(closing)` adds to the transaction that ends a run."""
