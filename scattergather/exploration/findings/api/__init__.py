from ninja import Router

from scattergather.exploration.findings.api import analyses, pins

router = Router()
router.add_router("", analyses.router)
router.add_router("", pins.router)
