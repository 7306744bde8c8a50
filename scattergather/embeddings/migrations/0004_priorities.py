import pyroaring
from django.db import migrations

from scattergather.documents.bitmaps import BitmapField

HELP_TEXTS = {
    "sample": "The documents that a scatter of all is fitted to.",
    "gathered_sample": "The documents that the last step is fitted to.",
    "gathered": "The documents of the last step that lacked vectors.",
}


class Migration(migrations.Migration):
    dependencies = [("meaning", "0003_replan_e5_models")]
    operations = [
        migrations.AddField("embedding", name, BitmapField(default=pyroaring.BitMap, help_text=help_text))
        for name, help_text in HELP_TEXTS.items()
    ]
