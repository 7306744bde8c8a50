from ninja import Router

from scattergather.harvesting.api import queries, sources, subscriptions

router = Router()
for module in (queries, sources, subscriptions):
    router.add_router("", module.router)
