from django.urls import include, path

from scattergather.api import api
from scattergather.core.jobs.views import check_health

urlpatterns = [
    path("", include("scattergather.accounts.urls")),
    path("", include("scattergather.documents.urls")),
    path("", include("scattergather.exploration.findings.urls")),
    path("", include("scattergather.exploration.steps.urls")),
    path("", include("scattergather.classification.urls")),
    path("", include("scattergather.harvesting.urls")),
    path("", include("scattergather.imports.urls")),
    path("", include("scattergather.embeddings.urls")),
    path("", include("scattergather.language_models.urls")),
    path("", include("scattergather.membership.urls")),
    path("", include("scattergather.overview.urls")),
    path("", include("scattergather.operations.urls")),
    path("", include("scattergather.exploration.visualizations.urls")),
    path("", include("scattergather.publishing.urls")),
    path("", include("scattergather.scheme_filing.urls")),
    path("", include("scattergather.exploration.sharing.urls")),
    path("", include("scattergather.topics.urls")),
    path("api/v1/", api.urls),
    path("healthz", check_health, name="health"),
]
