"""Query parameters that many routes share."""

from typing import Annotated

from aws_lambda_powertools.event_handler.openapi.params import Query

Cursor = Annotated[str | None, Query(max_length=200, description="The last page's next_cursor.")]
Limit = Annotated[int, Query(ge=1, le=200, description="The most items on a page.")]
Filter = Annotated[str | None, Query(max_length=200)]
