import pyroaring
import scattergather.documents.bitmaps
from django.db import migrations, models


class Migration(migrations.Migration):

    dependencies = [
        ('importing', '0003_standard_names'),
    ]

    operations = [
        migrations.AlterField(
            model_name='import',
            name='directory',
            field=models.TextField(blank=True, help_text='The storage directory of the harvested files.'),
        ),
        migrations.AlterField(
            model_name='import',
            name='names',
            field=models.JSONField(default=list, help_text='Upload filenames, by storage index.'),
        ),
        migrations.AlterField(
            model_name='import',
            name='origin',
            field=models.TextField(blank=True, help_text='The name of the harvest that fetched the files, if any.'),
        ),
        migrations.AlterField(
            model_name='import',
            name='outdated_change',
            field=scattergather.documents.bitmaps.BitmapField(default=pyroaring.BitMap, help_text='The numbers it toggled in `outdated`.'),
        ),
        migrations.AlterField(
            model_name='import',
            name='paths',
            field=models.JSONField(default=list, help_text='Paths given on the command line.'),
        ),
        migrations.AlterField(
            model_name='import',
            name='rejections',
            field=models.JSONField(default=list, help_text='Truncated. The report lists all.'),
        ),
        migrations.AlterField(
            model_name='import',
            name='withdrawn',
            field=scattergather.documents.bitmaps.BitmapField(default=pyroaring.BitMap, help_text='Documents deleted by the source, until restored.'),
        ),
    ]
