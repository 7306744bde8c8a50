from django.apps import AppConfig


class EmbeddingsConfig(AppConfig):
    name = "scattergather.embeddings"
    label = "meaning"  # Released migrations and backups refer to this label.
