import scattergather.documents.bitmaps
from django.db import migrations, models


class Migration(migrations.Migration):

    dependencies = [
        ('pictures', '0004_standard_names'),
    ]

    operations = [
        migrations.AlterField(
            model_name='visualization',
            name='excluded_documents',
            field=scattergather.documents.bitmaps.BitmapField(help_text='Documents that were withdrawn or folded when it was computed.'),
        ),
        migrations.AlterField(
            model_name='visualization',
            name='points',
            field=models.BinaryField(default=b'', help_text='Map points, packed as maps.POINT_DTYPE.'),
        ),
    ]
