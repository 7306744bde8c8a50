import pyroaring
import scattergather.documents.bitmaps
import uuid
from django.db import migrations, models


class Migration(migrations.Migration):

    dependencies = [
        ('documents', '0004_adopt_models'),
    ]

    operations = [
        migrations.AlterField(
            model_name='collection',
            name='key',
            field=models.UUIDField(default=uuid.uuid4, help_text='The name of its directory. Never reused.'),
        ),
        migrations.AlterField(
            model_name='collection',
            name='outdated',
            field=scattergather.documents.bitmaps.BitmapField(default=pyroaring.BitMap, help_text='Rows superseded by another passage split.'),
        ),
        migrations.AlterField(
            model_name='document',
            name='original',
            field=models.BinaryField(help_text='The original bytes of a catalogue record.', null=True),
        ),
    ]
