from django import template

from scattergather.core.text import format_count
from scattergather.core.web.preconditions import State, compute_version

PALETTE_SIZE = 10

register = template.Library()
register.filter(format_count)


@register.inclusion_tag("core/precondition.html", name="precondition")
def render_precondition(state: State) -> dict[str, str]:
    """Render the hidden version field of a form that overwrites `state`, and its conflict placeholder."""
    return {"version": compute_version(state)}


@register.filter
def format_percent(fraction: float) -> str:
    """Format `fraction` as a percentage. Only 0 gives "0%", and only 1 gives "100%"."""
    if 0 < fraction < 0.005:
        return "<1%"
    return f"{min(fraction, 0.99) if fraction < 1 else fraction:.0%}"


@register.filter
def get_colour_class(index: int) -> str:
    """Return the CSS colour class of the cluster at `index`."""
    return f"colour-{index % PALETTE_SIZE}"


@register.filter
def format_letter(position: int) -> str:
    return chr(ord("A") + (position - 1) % 26)
