"""Running a test on DynamoDB, in moto, as well as on SQLite."""

import pytest

both_engines = pytest.mark.parametrize("engine", ["sqlite", "dynamodb"])
