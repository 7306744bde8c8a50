from ninja import Router

from scattergather.exploration.steps.api import actions, inspection, steering
from scattergather.exploration.steps.api.actions import get_finished_step
from scattergather.exploration.steps.api.schemas import StepOut

__all__ = ["StepOut", "get_finished_step", "router"]

router = Router()
router.add_router("", actions.router)
router.add_router("", inspection.router)
router.add_router("", steering.router)
