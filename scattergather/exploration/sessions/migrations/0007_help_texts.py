from django.db import migrations, models


class Migration(migrations.Migration):

    dependencies = [
        ('exploring', '0006_standard_names'),
    ]

    operations = [
        migrations.AlterField(
            model_name='cardname',
            name='subject',
            field=models.TextField(default='', help_text="The target's name at creation time."),
        ),
        migrations.AlterField(
            model_name='comment',
            name='cluster',
            field=models.PositiveSmallIntegerField(help_text='For a document, the index of its cluster.', null=True),
        ),
        migrations.AlterField(
            model_name='comment',
            name='subject',
            field=models.TextField(default='', help_text="The target's name at creation time."),
        ),
        migrations.AlterField(
            model_name='presence',
            name='read_at',
            field=models.DateTimeField(help_text='Later activity events are unread.', null=True),
        ),
        migrations.AlterField(
            model_name='presence',
            name='seen_at',
            field=models.DateTimeField(help_text='Null after the user has left.', null=True),
        ),
        migrations.AlterField(
            model_name='sharelink',
            name='key',
            field=models.CharField(help_text="Signed with SECRET_KEY to form the link's secret.", max_length=32, unique=True),
        ),
        migrations.AlterField(
            model_name='step',
            name='detail',
            field=models.JSONField(help_text="The action's parameters: clusters, a query, k and l."),
        ),
        migrations.AlterField(
            model_name='step',
            name='personal',
            field=models.JSONField(help_text='Parameters with personal marks, for the author only.', null=True),
        ),
        migrations.AlterField(
            model_name='step',
            name='settings',
            field=models.JSONField(help_text='The serialized ScatterSettings.'),
        ),
        migrations.AlterField(
            model_name='step',
            name='withdrawn_digest',
            field=models.CharField(default='', help_text='The digest `name` reflects.', max_length=16),
        ),
    ]
