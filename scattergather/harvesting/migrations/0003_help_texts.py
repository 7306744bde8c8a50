import django.utils.timezone
import uuid
from django.db import migrations, models


class Migration(migrations.Migration):

    dependencies = [
        ('harvesting', '0002_standard_names'),
    ]

    operations = [
        migrations.AlterField(
            model_name='harvest',
            name='began_at',
            field=models.DateTimeField(help_text="The source's response date, if reported.", null=True),
        ),
        migrations.AlterField(
            model_name='harvest',
            name='changes_since',
            field=models.DateTimeField(help_text='Null for a full harvest.', null=True),
        ),
        migrations.AlterField(
            model_name='harvest',
            name='failure_count',
            field=models.PositiveIntegerField(default=0, help_text='Consecutive failed requests.'),
        ),
        migrations.AlterField(
            model_name='harvest',
            name='key',
            field=models.UUIDField(default=uuid.uuid4, help_text='Unique name of its storage directory.'),
        ),
        migrations.AlterField(
            model_name='harvest',
            name='last_error',
            field=models.TextField(blank=True, help_text='The error of the last request, if it failed.'),
        ),
        migrations.AlterField(
            model_name='harvest',
            name='position',
            field=models.JSONField(default=dict, help_text='Pagination state for the next request.'),
        ),
        migrations.AlterField(
            model_name='harvest',
            name='resume_at',
            field=models.DateTimeField(db_index=True, help_text='Set while paused.', null=True),
        ),
        migrations.AlterField(
            model_name='source',
            name='failure_count',
            field=models.PositiveIntegerField(default=0, help_text='Consecutive failed requests.'),
        ),
        migrations.AlterField(
            model_name='source',
            name='formats',
            field=models.JSONField(default=list, help_text='Supported metadata prefixes.'),
        ),
        migrations.AlterField(
            model_name='source',
            name='last_error',
            field=models.TextField(blank=True, help_text='The error of the last request, if it failed.'),
        ),
        migrations.AlterField(
            model_name='source',
            name='not_before',
            field=models.DateTimeField(default=django.utils.timezone.now, help_text='Earliest time of the next request.'),
        ),
        migrations.AlterField(
            model_name='source',
            name='position',
            field=models.JSONField(default=dict, help_text='Pagination state for the next request.'),
        ),
        migrations.AlterField(
            model_name='source',
            name='resume_at',
            field=models.DateTimeField(db_index=True, help_text='Set while paused.', null=True),
        ),
        migrations.AlterField(
            model_name='source',
            name='sets',
            field=models.JSONField(help_text='[spec, name] pairs. Null if the list is incomplete.', null=True),
        ),
    ]
