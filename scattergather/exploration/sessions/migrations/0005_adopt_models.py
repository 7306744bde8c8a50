"""Adopt models from other apps. Their tables exist already."""

import django.db.models.deletion
from django.conf import settings
from django.db import migrations, models


class Migration(migrations.Migration):
    dependencies = [
        ("teams", "0004_move_models_out"),
        ("pictures", "0003_move_models_out"),
        ("exploring", "0004_step_redaction"),
        migrations.swappable_dependency(settings.AUTH_USER_MODEL),
    ]

    operations = [
        migrations.SeparateDatabaseAndState(
            state_operations=[
                migrations.CreateModel(
                    name="StepNote",
                    fields=[
                        (
                            "step",
                            models.OneToOneField(
                                on_delete=django.db.models.deletion.CASCADE,
                                primary_key=True,
                                related_name="+",
                                serialize=False,
                                to="exploring.step",
                            ),
                        ),
                        ("name", models.CharField(blank=True, max_length=200)),
                        ("note", models.TextField(blank=True)),
                        ("version", models.PositiveIntegerField(default=0)),
                    ],
                ),
                migrations.CreateModel(
                    name="CardName",
                    fields=[
                        (
                            "id",
                            models.BigAutoField(
                                auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                            ),
                        ),
                        ("created_at", models.DateTimeField(auto_now_add=True)),
                        (
                            "subject",
                            models.TextField(
                                default="", help_text="What the step, card or document was called then."
                            ),
                        ),
                        ("cluster", models.PositiveSmallIntegerField()),
                        ("name", models.CharField(max_length=200)),
                        (
                            "author",
                            models.ForeignKey(
                                null=True,
                                on_delete=django.db.models.deletion.SET_NULL,
                                related_name="+",
                                to=settings.AUTH_USER_MODEL,
                            ),
                        ),
                        (
                            "session",
                            models.ForeignKey(
                                on_delete=django.db.models.deletion.CASCADE,
                                related_name="+",
                                to="exploring.session",
                            ),
                        ),
                        (
                            "step",
                            models.ForeignKey(
                                on_delete=django.db.models.deletion.CASCADE,
                                related_name="+",
                                to="exploring.step",
                            ),
                        ),
                    ],
                    options={
                        "abstract": False,
                    },
                ),
                migrations.CreateModel(
                    name="Comment",
                    fields=[
                        (
                            "id",
                            models.BigAutoField(
                                auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                            ),
                        ),
                        ("created_at", models.DateTimeField(auto_now_add=True)),
                        (
                            "subject",
                            models.TextField(
                                default="", help_text="What the step, card or document was called then."
                            ),
                        ),
                        (
                            "cluster",
                            models.PositiveSmallIntegerField(
                                help_text="For a document, the one that holds it.", null=True
                            ),
                        ),
                        ("document", models.PositiveIntegerField(null=True)),
                        ("text", models.TextField()),
                        (
                            "author",
                            models.ForeignKey(
                                null=True,
                                on_delete=django.db.models.deletion.SET_NULL,
                                related_name="+",
                                to=settings.AUTH_USER_MODEL,
                            ),
                        ),
                        (
                            "session",
                            models.ForeignKey(
                                on_delete=django.db.models.deletion.CASCADE,
                                related_name="+",
                                to="exploring.session",
                            ),
                        ),
                        (
                            "step",
                            models.ForeignKey(
                                on_delete=django.db.models.deletion.CASCADE,
                                related_name="+",
                                to="exploring.step",
                            ),
                        ),
                    ],
                    options={
                        "abstract": False,
                    },
                ),
                migrations.CreateModel(
                    name="ShareLink",
                    fields=[
                        (
                            "id",
                            models.BigAutoField(
                                auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                            ),
                        ),
                        (
                            "key",
                            models.CharField(
                                help_text="Of no use until signed with the site's key.",
                                max_length=32,
                                unique=True,
                            ),
                        ),
                        ("role", models.PositiveSmallIntegerField()),
                        (
                            "audience",
                            models.CharField(
                                choices=[
                                    ("members", "Members of the collection"),
                                    ("accounts", "Anyone with an account here"),
                                    ("guests", "Anyone, even a guest who only gives a name"),
                                ],
                                max_length=10,
                            ),
                        ),
                        ("expires_at", models.DateTimeField(null=True)),
                        (
                            "blocked_users",
                            models.ManyToManyField(related_name="+", to=settings.AUTH_USER_MODEL),
                        ),
                        (
                            "created_by",
                            models.ForeignKey(
                                help_text="None for the session's owner.",
                                null=True,
                                on_delete=django.db.models.deletion.CASCADE,
                                related_name="+",
                                to=settings.AUTH_USER_MODEL,
                            ),
                        ),
                        (
                            "session",
                            models.ForeignKey(
                                on_delete=django.db.models.deletion.CASCADE, to="exploring.session"
                            ),
                        ),
                        (
                            "users",
                            models.ManyToManyField(related_name="share_links", to=settings.AUTH_USER_MODEL),
                        ),
                    ],
                ),
                migrations.CreateModel(
                    name="Presence",
                    fields=[
                        (
                            "id",
                            models.BigAutoField(
                                auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                            ),
                        ),
                        ("colour", models.PositiveSmallIntegerField()),
                        ("seen_at", models.DateTimeField(help_text="Empty once they have left.", null=True)),
                        (
                            "read_at",
                            models.DateTimeField(help_text="Later activity is new to them.", null=True),
                        ),
                        ("tab", models.CharField(blank=True, max_length=40)),
                        ("ticks", models.JSONField(default=list)),
                        ("presenting_since", models.DateTimeField(null=True)),
                        (
                            "view",
                            models.TextField(blank=True, help_text="The query string of a presenter's page."),
                        ),
                        (
                            "following",
                            models.ForeignKey(
                                null=True,
                                on_delete=django.db.models.deletion.SET_NULL,
                                related_name="+",
                                to=settings.AUTH_USER_MODEL,
                            ),
                        ),
                        (
                            "session",
                            models.ForeignKey(
                                db_index=False,
                                on_delete=django.db.models.deletion.CASCADE,
                                to="exploring.session",
                            ),
                        ),
                        (
                            "step",
                            models.ForeignKey(
                                null=True,
                                on_delete=django.db.models.deletion.SET_NULL,
                                related_name="+",
                                to="exploring.step",
                            ),
                        ),
                        (
                            "user",
                            models.ForeignKey(
                                on_delete=django.db.models.deletion.CASCADE, to=settings.AUTH_USER_MODEL
                            ),
                        ),
                    ],
                    options={
                        "constraints": [
                            models.UniqueConstraint(
                                fields=("session", "user"), name="one_presence_per_person"
                            )
                        ],
                    },
                ),
            ]
        )
    ]
