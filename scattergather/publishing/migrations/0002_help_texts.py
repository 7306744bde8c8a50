from django.db import migrations, models


class Migration(migrations.Migration):

    dependencies = [
        ('publishing', '0001_initial'),
    ]

    operations = [
        migrations.AlterField(
            model_name='release',
            name='base_path',
            field=models.TextField(help_text='The path of the URI base, used to route requests.'),
        ),
        migrations.AlterField(
            model_name='release',
            name='version',
            field=models.PositiveIntegerField(help_text="The tree's version at the time of release."),
        ),
    ]
