import pyroaring
import scattergather.documents.bitmaps
from django.db import migrations, models


class Migration(migrations.Migration):

    dependencies = [
        ('filing', '0002_standard_names'),
    ]

    operations = [
        migrations.AlterField(
            model_name='classificationrequest',
            name='names',
            field=models.JSONField(help_text='File names. An empty name denotes pasted text.'),
        ),
        migrations.AlterField(
            model_name='inbox',
            name='classified_version',
            field=models.PositiveIntegerField(help_text='The collection version of the last classification run.'),
        ),
        migrations.AlterField(
            model_name='inbox',
            name='dismissed',
            field=scattergather.documents.bitmaps.BitmapField(default=pyroaring.BitMap, help_text='Documents of proposed topics that a curator dismissed.'),
        ),
        migrations.AlterField(
            model_name='inbox',
            name='filed',
            field=scattergather.documents.bitmaps.BitmapField(default=pyroaring.BitMap, help_text='Documents ever filed automatically; each is filed only once.'),
        ),
        migrations.AlterField(
            model_name='inbox',
            name='outdated',
            field=models.BooleanField(default=False, help_text='The suggestions must be recomputed.'),
        ),
        migrations.AlterField(
            model_name='inbox',
            name='possibly_misfiled',
            field=scattergather.documents.bitmaps.BitmapField(default=pyroaring.BitMap, help_text='Filed documents whose updated text fits another topic.'),
        ),
        migrations.AlterField(
            model_name='inbox',
            name='reclassify_requested',
            field=models.BooleanField(default=False, help_text='Reclassify all pending documents in the next run.'),
        ),
        migrations.AlterField(
            model_name='inbox',
            name='round',
            field=models.PositiveIntegerField(default=0, help_text='Incremented when the suggestions change.'),
        ),
        migrations.AlterField(
            model_name='suggestion',
            name='near_subject',
            field=models.BooleanField(help_text='Borderline member of a proposed topic.'),
        ),
        migrations.AlterField(
            model_name='suggestion',
            name='topic',
            field=models.PositiveIntegerField(help_text="The first choice's topic, if it is eligible for bulk acceptance.", null=True),
        ),
    ]
