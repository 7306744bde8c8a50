from django.db import migrations, models


class Migration(migrations.Migration):

    dependencies = [
        ('exploring', '0009_steering'),
    ]

    operations = [
        migrations.AlterField(
            model_name='cluster',
            name='fit',
            field=models.BinaryField(help_text="Each member's cosine to the centroid, from `encode_fits`."),
        ),
    ]
