"""Forms for sources and subscriptions. The services validate the values."""

from typing import Any

from django import forms

from scattergather.core.text import MAX_NAME_LENGTH
from scattergather.core.web.service_forms import ServiceForm
from scattergather.harvesting.models import Source, Subscription
from scattergather.harvesting.protocols import oai_pmh, openalex
from scattergather.harvesting.services import sources, subscriptions


class SourceForm(ServiceForm):
    address = forms.CharField(widget=forms.URLInput({"type": "text", "inputmode": "url"}))
    api_key = forms.CharField(
        label="API key",
        widget=forms.PasswordInput({"autocomplete": "new-password"}),
        help_text="Free with an account at openalex.org, under Settings. It is never shown again.",
    )
    name = forms.CharField(
        required=False, max_length=MAX_NAME_LENGTH, help_text="What curators see. Optional."
    )
    pause_seconds = forms.FloatField(
        label="Seconds between requests",
        min_value=0,
        max_value=sources.MAX_PAUSE_SECONDS,
        help_text="Some services ask for a longer pause in their terms of use.",
    )

    def __init__(self, source: Source, data: Any = None) -> None:
        defaults = {"pause_seconds": sources.DEFAULT_PAUSE_SECONDS}
        super().__init__(
            data,
            initial={name: getattr(source, name) for name in ("address", "name", *defaults)}
            if source.pk
            else defaults,
        )
        if source.is_repository:
            del self.fields["api_key"]
            self.fields["address"].help_text = "The repository's base URL, such as https://example.org/oai."
        elif source.pk:
            self.fields["api_key"].required = False
            self.fields["api_key"].help_text = "Leave it empty to keep the stored key."
        else:
            self.fields["address"].initial = openalex.BASE_URL


class SubscriptionForm(ServiceForm):
    set_spec = forms.CharField(label="Set", required=False, help_text="Its spec, or nothing for all records.")
    format = forms.ChoiceField(help_text="MARC and MODS records usually say more than Dublin Core.")
    query = forms.CharField(
        widget=forms.Textarea({"rows": 4, "dir": "auto"}),
        help_text="Sought in titles and abstracts. Use AND, OR, NOT, brackets, quotation marks and *. "
        "Any topic or group can write a query for you.",
    )
    most_works = forms.IntegerField(
        label="Most works in one harvest",
        initial=subscriptions.DEFAULT_MAX_WORKS,
        min_value=1,
        max_value=subscriptions.MAX_WORKS,
        help_text="The newest come first.",
    )
    since = forms.DateField(
        required=False, widget=forms.DateInput({"type": "date"}, "%Y-%m-%d"), help_text="Optional."
    )
    schedule = forms.ChoiceField(
        label="Harvest", choices=Subscription.Schedule, initial=Subscription.Schedule.WEEKLY
    )
    name = forms.CharField(required=False, max_length=MAX_NAME_LENGTH, help_text="Optional.")

    def __init__(self, source: Source, data: Any, initial: dict[str, Any]) -> None:
        super().__init__(data, initial=initial)
        self.fields["since"].label = "Added or changed since" if source.is_repository else "Published since"
        formats = [
            (prefix, "Dublin Core" if prefix == oai_pmh.DUBLIN_CORE else prefix) for prefix in source.formats
        ]
        self.fields["format"].choices = formats  # type: ignore[attr-defined]
        if source.sets:
            sets = [(spec, f"{name} ({spec})" if name else spec) for spec, name in source.sets]
            self.fields["set_spec"] = forms.ChoiceField(
                label="Set", required=False, choices=[("", "All records"), *sets]
            )
        visibility = {
            "set_spec": source.is_repository and source.sets != [],
            "format": len(formats) > 1,
            "query": not source.is_repository,
            "most_works": not source.is_repository,
        }
        self.fields = {name: field for name, field in self.fields.items() if visibility.get(name, True)}

    def get_settings(self) -> tuple[str, subscriptions.HarvestSelection, str]:
        """Return the name, the selection and the schedule."""
        values = dict(self.get_cleaned_values())
        name, schedule = values.pop("name"), values.pop("schedule")
        return name, subscriptions.HarvestSelection(**values), schedule
