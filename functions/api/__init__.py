"""The api function: HTTP routes and their credentials."""
