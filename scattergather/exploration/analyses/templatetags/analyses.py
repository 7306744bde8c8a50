"""Links and SVG charts for the analysis blocks. Without `documents_url` in the context, as in an export,
nothing is a link.
"""

from collections.abc import Sequence
from typing import TYPE_CHECKING, Any

from django import template
from django.template import Context
from django.utils.html import format_html, format_html_join
from django.utils.safestring import SafeString

from scattergather.core.web.template_filters import format_percent
from scattergather.exploration.analyses.blocks import format_field_name
from scattergather.exploration.analyses.sources import Count
from scattergather.exploration.analyses.tables import format_mean
from scattergather.exploration.analyses.trends import Series, TimeBlock

if TYPE_CHECKING:
    from clustering.analysis.contingency import GroupMean

CHART_HEIGHT = 100
COLUMN_WIDTH = 0.84
MIN_RELIABLE_PERIOD_SIZE = 15
MIN_BAR_PERCENT = 0.6

register = template.Library()
register.filter(format_mean)
register.filter(format_field_name)


@register.filter
def format_share(fraction: float) -> str:
    """Like `format_percent`, but with a decimal for the small shares that most terms have."""
    if 0 < fraction < 0.0005:
        return "<0.1%"
    return f"{fraction:.1%}" if 0 < fraction < 0.0995 else format_percent(fraction)


@register.simple_block_tag(takes_context=True)
def link_count(context: Context, content: SafeString, count: Count) -> SafeString:
    """Wrap `content` in a link to the documents of `count`."""
    if not (context.get("documents_url") and count.documents):
        return content
    title = f"{count.documents:,} of {count.total:,} documents"
    return format_html(
        '<a href="{}?{}" title="{}">{}</a>', context["documents_url"], count.query, title, content
    )


@register.simple_tag
def draw_bar(share: float, max_share: float = 1) -> SafeString:
    """Draw a horizontal bar. Its number stands beside it, so it is hidden from screen readers."""
    percent = max(100 * share / max_share, MIN_BAR_PERCENT) if share else 0
    return format_html(
        '<svg class="bar" aria-hidden="true"><rect width="{}%" height="100%" rx="2"/></svg>', f"{percent:.1f}"
    )


@register.simple_tag
def draw_mean(mean: GroupMean, overall: GroupMean, rows: Sequence[Any]) -> SafeString:
    """Draw `mean` and its confidence interval on the scale of all `rows`, with a line at `overall`."""
    if mean.mean is None or overall.mean is None:
        return SafeString()
    centers = [row.mean.mean for row in rows if row.mean.mean is not None] + [overall.mean]
    padding = 0.25 * (max(centers) - min(centers)) or 1
    low, high, margin = min(centers) - padding, max(centers) + padding, mean.margin or 0
    values = overall.mean, mean.mean - margin, mean.mean + margin, mean.mean
    return format_html(
        '<svg class="mean" aria-hidden="true"><line class="reference" x1="{0}" x2="{0}" y2="100%"/>'
        '<line x1="{1}" x2="{2}" y1="50%" y2="50%"/><circle cx="{3}" cy="50%" r="4"/></svg>',
        *(f"{min(max((value - low) / (high - low), 0), 1):.1%}" for value in values),
    )


@register.inclusion_tag("exploration/analyses/columns.html")
def draw_series(series: Series, block: TimeBlock) -> dict[str, Any]:
    """Draw a column for each period's share. Small periods are pale, and do not set the scale."""
    reliable_counts = [count for count in series.counts if count.total >= MIN_RELIABLE_PERIOD_SIZE]
    if not any(count.documents for count in reliable_counts):
        reliable_counts = series.counts
    peak = max(count.share for count in reliable_counts)
    labels = [period.name for period in block.timeline.sets]
    columns = [
        (
            count.share / (peak or 1),
            "pale" if count.total < MIN_RELIABLE_PERIOD_SIZE else "",
            f"{label}: {format_share(count.share)} ({count.documents:,} of {count.total:,})",
        )
        if count.total
        else (1, "no-data", f"{label}: no documents")  # Distinct from a share of 0.
        for label, count in zip(labels, series.counts, strict=True)
    ]
    return _build_chart(block, columns, format_share(peak), f"{series.subject.name}: share of each period")


@register.inclusion_tag("exploration/analyses/columns.html")
def draw_period_sizes(block: TimeBlock) -> dict[str, Any]:
    peak = max(period.size for period in block.timeline.sets)
    columns = [(period.size / peak, "", f"{period.name}: {period.size:,}") for period in block.timeline.sets]
    return _build_chart(block, columns, f"{peak:,}", "Documents in each period")


def _build_chart(
    block: TimeBlock, columns: list[tuple[float, str, str]], peak: str, label: str
) -> dict[str, Any]:
    """Each of `columns` is a relative height, a CSS class and a tooltip."""
    heights = [min(max(fraction * CHART_HEIGHT, 2), CHART_HEIGHT) for fraction, _, _ in columns]
    shapes = format_html_join(
        "",
        '<rect x="{}" y="{}" width="{}" height="{}" class="{}"><title>{}</title></rect>',
        (
            (index, f"{CHART_HEIGHT - height:.0f}", COLUMN_WIDTH, f"{height:.0f}", css_class, tooltip)
            for index, ((fraction, css_class, tooltip), height) in enumerate(
                zip(columns, heights, strict=True)
            )
            if fraction
        ),
    )
    periods = block.timeline.periods
    first, last = periods[0].bounds, periods[-1].bounds
    is_first_pooled = len(periods) > 2 and (first[0] != first[1]) > (
        periods[1].bounds[0] != periods[1].bounds[1]
    )
    return {
        "shapes": shapes,
        "view_box": f"0 0 {len(columns) - 1 + COLUMN_WIDTH} {CHART_HEIGHT}",
        "label": label,
        "peak": peak,
        "first": f"to {first[1]}" if is_first_pooled else first[0],
        "middle": periods[len(periods) // 2].bounds[0] if len(periods) > 8 and len(first[0]) < 8 else "",
        "last": last[1],
    }
