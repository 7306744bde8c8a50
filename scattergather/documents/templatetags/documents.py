from django import template

from scattergather.accounts.models import User
from scattergather.documents.models import Collection
from scattergather.documents.services.access import Role, get_collection_role

register = template.Library()


@register.filter
def can_curate(user: User, collection: Collection) -> bool:
    return (get_collection_role(collection, user) or 0) >= Role.CURATOR
