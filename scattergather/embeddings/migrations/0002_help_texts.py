import django.db.models.deletion
import uuid
from django.db import migrations, models


class Migration(migrations.Migration):

    dependencies = [
        ('jobs', '0004_help_texts'),
        ('meaning', '0001_initial'),
    ]

    operations = [
        migrations.AlterField(
            model_name='chunk',
            name='job',
            field=models.ForeignKey(help_text='Null once done.', null=True, on_delete=django.db.models.deletion.SET_NULL, related_name='+', to='jobs.job'),
        ),
        migrations.AlterField(
            model_name='embedding',
            name='changes',
            field=models.PositiveIntegerField(default=0, help_text='Incremented when a vector changes.'),
        ),
        migrations.AlterField(
            model_name='embedding',
            name='key',
            field=models.UUIDField(default=uuid.uuid4, help_text='The name of its directory. Never reused.'),
        ),
        migrations.AlterField(
            model_name='embedding',
            name='model',
            field=models.TextField(help_text='A Hugging Face model name or a directory path.'),
        ),
        migrations.AlterField(
            model_name='embedding',
            name='revision',
            field=models.CharField(blank=True, help_text='The hub commit first downloaded.', max_length=64),
        ),
        migrations.AlterField(
            model_name='embedding',
            name='version',
            field=models.PositiveIntegerField(default=0, help_text='The collection version `done` is valid for.'),
        ),
    ]
