from ninja import Router

from scattergather.topics.api import editing, outline_sheets, review, review_table, topics, trees

router = Router()
for part in (trees, topics, editing, review, review_table, outline_sheets):
    router.add_router("", part.router)
