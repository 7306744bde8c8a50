from django.apps import AppConfig


class SharingConfig(AppConfig):
    name = "scattergather.exploration.sharing"
    label = "teams"  # Released migrations and backups refer to this label.
