"""Keys, records and transactions, over one small table interface."""
