"""One module for each kind of runner, named after it, with a `call` coroutine."""
