from ninja import Router

from scattergather.exploration.sharing.api import sessions

router = Router(tags=["teams"])
router.add_router("", sessions.router)
