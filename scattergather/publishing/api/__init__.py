from ninja import Router

from scattergather.publishing.api import accuracy, releases

router = Router()
for part in (releases, accuracy):
    router.add_router("", part.router)
