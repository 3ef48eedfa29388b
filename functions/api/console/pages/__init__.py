"""A module here has `routes`, and is imported when one of its addresses is asked for."""
