from typing import Any

from ninja import Router

from scattergather.accounts.requests import ApiRequest
from scattergather.operations.services.status import get_site_status

router = Router(tags=["operations"])


@router.get(
    "/status",
    operation_id="scattergather_operations_api_site_status",
    response=dict[str, list[dict[str, Any]]],
)
def get_status(request: ApiRequest) -> dict[str, Any]:
    """Return the workers, queues and failed jobs. Requires an administrator."""
    return get_site_status(request.auth)
