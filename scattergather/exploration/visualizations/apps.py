from django.apps import AppConfig


class VisualizationsConfig(AppConfig):
    name = "scattergather.exploration.visualizations"
    label = "pictures"  # Released migrations and backups refer to this label.
