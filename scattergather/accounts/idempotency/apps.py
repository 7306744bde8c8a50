from django.apps import AppConfig


class IdempotencyConfig(AppConfig):
    name = "scattergather.accounts.idempotency"
    label = "web"  # Released migrations and backups refer to this label.
