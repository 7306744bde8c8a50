from django.db import models


class Channel(models.Model):
    """A named version counter that pages subscribe to. Each change increments `version`."""

    name = models.CharField(max_length=100, primary_key=True)
    version = models.PositiveBigIntegerField(default=0)
