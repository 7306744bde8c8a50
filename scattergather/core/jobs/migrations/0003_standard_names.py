from django.db import migrations


class Migration(migrations.Migration):
    dependencies = [("jobs", "0002_rename_job_kinds")]

    operations = [
        migrations.RenameField("job", "claims", "claim_count"),
        migrations.RenameField("job", "losses", "loss_count"),
    ]
