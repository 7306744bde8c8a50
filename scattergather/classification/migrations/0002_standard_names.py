from django.db import migrations


class Migration(migrations.Migration):
    dependencies = [("filing", "0001_initial")]

    operations = [
        migrations.RenameField("inbox", "seen", "classified_version"),
        migrations.RenameField("inbox", "look_again", "reclassify_requested"),
        migrations.RenameField("inbox", "doubted", "possibly_misfiled"),
        migrations.RenameModel("Subject", "ProposedTopic"),
        migrations.RenameModel("Batch", "ClassificationBatch"),
        migrations.RenameModel("Enquiry", "ClassificationRequest"),
    ]
