"""Downloads, which the pages and the API share."""

from django.http import StreamingHttpResponse

from scattergather.core.export_formats import get_export_format
from scattergather.core.web.downloads import download_export
from scattergather.publishing.models import Release
from scattergather.publishing.services import exports
from scattergather.publishing.services.access import ReleaseAccess
from scattergather.publishing.services.releases import load_release_snapshot
from scattergather.topics.services.snapshot_cache import load_exportable_snapshot


def build_export_response(
    access: ReleaseAccess, release: Release | None, format_name: str
) -> StreamingHttpResponse:
    """Return a download of `release`, or of the working tree if `release` is None."""
    format = get_export_format(exports.FORMATS, format_name)
    snapshot = load_release_snapshot(release) if release else load_exportable_snapshot(access.tree)
    name = f"{access.tree.slug}-{release.number}" if release else access.tree.slug
    return download_export(access.export_snapshot(snapshot, format), name, format)
