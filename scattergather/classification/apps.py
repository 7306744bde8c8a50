from django.apps import AppConfig


class ClassificationConfig(AppConfig):
    name = "scattergather.classification"
    label = "filing"  # Released migrations and backups refer to this label.
