from django.apps import AppConfig


class AnnotationsConfig(AppConfig):
    name = "scattergather.exploration.annotations"
    label = "annotating"  # Released migrations and backups refer to this label.
