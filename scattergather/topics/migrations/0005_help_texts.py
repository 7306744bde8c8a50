import django.db.models.deletion
import scattergather.documents.bitmaps
from django.db import migrations, models


class Migration(migrations.Migration):

    dependencies = [
        ('topics', '0004_standard_names'),
    ]

    operations = [
        migrations.AlterField(
            model_name='operation',
            name='documents',
            field=models.PositiveIntegerField(help_text='The number of documents that it assigned or removed.'),
        ),
        migrations.AlterField(
            model_name='operation',
            name='topics',
            field=scattergather.documents.bitmaps.BitmapField(help_text='The ids of the topics that it changed.'),
        ),
        migrations.AlterField(
            model_name='topic',
            name='stamp',
            field=models.BigIntegerField(help_text="The tree's stamp when this topic was last changed."),
        ),
        migrations.AlterField(
            model_name='tree',
            name='released',
            field=models.BooleanField(default=False, help_text='If true, uri_base can no longer change.'),
        ),
        migrations.AlterField(
            model_name='tree',
            name='stamp',
            field=models.BigIntegerField(default=0, help_text='Random cache key, since a rolled-back version number is reused.'),
        ),
        migrations.AlterField(
            model_name='treetask',
            name='tree',
            field=models.ForeignKey(on_delete=django.db.models.deletion.CASCADE, related_name='tasks', to='topics.tree'),
        ),
    ]
