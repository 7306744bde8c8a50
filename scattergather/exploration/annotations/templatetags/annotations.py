from django import template

from scattergather.exploration.annotations.preconditions import get_tag_state

register = template.Library()
register.filter("tag_state", get_tag_state)
