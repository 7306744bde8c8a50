from django.apps import AppConfig


class EventsConfig(AppConfig):
    name = "scattergather.core.events"
    label = "live"  # Released migrations and backups refer to this label.
