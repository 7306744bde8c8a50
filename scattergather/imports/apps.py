from django.apps import AppConfig


class ImportsConfig(AppConfig):
    name = "scattergather.imports"
    label = "importing"  # Released migrations and backups refer to this label.
