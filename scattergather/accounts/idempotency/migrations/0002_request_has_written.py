from django.db import migrations, models


class Migration(migrations.Migration):

    dependencies = [
        ('web', '0001_initial'),
    ]

    operations = [
        migrations.AddField(
            model_name='rememberedrequest',
            name='has_written',
            field=models.BooleanField(default=False, help_text="Committed with the request's first write."),
        ),
    ]
