"""A request for the pages of a release."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any

from django.http import HttpRequest, HttpResponse
from django.shortcuts import render
from django.urls import reverse
from django.utils.http import urlencode

from scattergather.accounts.models import User
from scattergather.publishing.models import Release
from scattergather.publishing.services.access import ReleaseAccess
from scattergather.publishing.services.presentation import ReleasePresenter
from scattergather.publishing.services.releases import load_release_snapshot


@dataclass
class ReleaseRequest:
    """A request for release `number` or, if that is None, for the latest one that the user may see."""

    request: HttpRequest
    reader: ReleaseAccess
    number: int | None

    @cached_property
    def release(self) -> Release:
        return self.reader.get_release(self.number)

    @cached_property
    def view(self) -> ReleasePresenter:
        return ReleasePresenter(
            load_release_snapshot(self.release), self.reader.documents, self.request.GET.get("lang", "")
        )

    @cached_property
    def latest_path(self) -> str:
        return reverse("published-tree", args=[self.reader.tree.collection.slug, self.reader.tree.slug])

    @property
    def path(self) -> str:
        return self.latest_path + ("" if self.number is None else f"releases/{self.number}/")

    @property
    def query(self) -> str:
        """The query string that links append to preserve the selected language."""
        return (
            ""
            if self.view.language == self.view.tree.language
            else "?" + urlencode({"lang": self.view.language})
        )

    def render_page(self, template: str, status: int = 200, **context: Any) -> HttpResponse:
        context |= {"visit": self, "view": self.view, "release": self.release, "reader": self.reader}
        return render(self.request, f"publishing/{template}.html", context, status=status)


def get_optional_user(request: HttpRequest) -> User | None:
    return request.user if request.user.is_authenticated else None
