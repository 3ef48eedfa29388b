"""Every kind of item in the table."""
