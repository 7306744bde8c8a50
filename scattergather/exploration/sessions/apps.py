from django.apps import AppConfig


class SessionsConfig(AppConfig):
    name = "scattergather.exploration.sessions"
    label = "exploring"  # Released migrations and backups refer to this label.
