"""The deployment itself."""

from aws_lambda_powertools.event_handler.router import APIGatewayHttpRouter

from functions.api.requests import caller
from shared.operations import status

router = APIGatewayHttpRouter()


@router.get("/api/status", summary="Read the ticker's last beat, the backlog and the metrics")
def deployment_status() -> status.DeploymentStatus:
    return status.deployment_status(caller())
