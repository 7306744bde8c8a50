from ninja import Router

from scattergather.language_models.api import endpoints, names

router = Router(tags=["language models"])
router.add_router("", endpoints.router)
router.add_router("", names.router)
