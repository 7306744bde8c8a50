"""Rename the tables of the models that move to lower layers, which then adopt them."""

from django.db import migrations


class Migration(migrations.Migration):
    dependencies = [("teams", "0003_mark_shared_sessions")]

    operations = [
        migrations.AlterModelTable("Membership", "documents_membership"),
        migrations.AlterModelTable("RoleRevocation", "documents_rolerevocation"),
        migrations.AlterModelTable("Policy", "documents_policy"),
        migrations.AlterModelTable("Invitation", "documents_invitation"),
        migrations.AlterModelTable("ShareLink", "exploring_sharelink"),
        migrations.AlterModelTable("Presence", "exploring_presence"),
        migrations.AlterModelTable("Comment", "exploring_comment"),
        migrations.AlterModelTable("CardName", "exploring_cardname"),
        migrations.SeparateDatabaseAndState(
            state_operations=[
                migrations.DeleteModel("Membership"),
                migrations.DeleteModel("RoleRevocation"),
                migrations.DeleteModel("Policy"),
                migrations.DeleteModel("Invitation"),
                migrations.DeleteModel("ShareLink"),
                migrations.DeleteModel("Presence"),
                migrations.DeleteModel("Comment"),
                migrations.DeleteModel("CardName"),
            ]
        ),
    ]
