from tests.app.route_tables import Access, Route

ARGUMENTS = {}
ROUTES = [
    Route("status", "GET", Access.ADMINISTRATOR),
    *(
        Route(name, "POST", Access.ADMINISTRATOR, arguments={"job_id": lambda scenario: scenario.step.job_id})
        for name in ("retry-job", "dismiss-job")
    ),
    Route("api:get_status", "GET", Access.ADMINISTRATOR),
]
