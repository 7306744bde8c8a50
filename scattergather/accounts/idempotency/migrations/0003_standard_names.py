from django.db import migrations


class Migration(migrations.Migration):
    dependencies = [("web", "0002_request_has_written")]

    operations = [
        migrations.RenameModel("RememberedRequest", "IdempotencyRecord"),
    ]
