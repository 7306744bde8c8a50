import pyroaring
import scattergather.documents.bitmaps
from django.db import migrations, models


class Migration(migrations.Migration):

    dependencies = [
        ('annotating', '0003_standard_names'),
    ]

    operations = [
        migrations.AlterField(
            model_name='annotationchange',
            name='changed',
            field=scattergather.documents.bitmaps.BitmapField(default=pyroaring.BitMap, help_text='The requested documents whose state changed.'),
        ),
        migrations.AlterField(
            model_name='note',
            name='erased',
            field=models.BooleanField(default=False, help_text='Soft-deleted, so that it can be restored.'),
        ),
        migrations.AlterField(
            model_name='note',
            name='number',
            field=models.PositiveIntegerField(help_text='The document number, if there is only one.', null=True),
        ),
        migrations.AlterField(
            model_name='tag',
            name='key',
            field=models.TextField(help_text='The case-folded name.'),
        ),
    ]
