from django.db import migrations
from django.db.models import F

EXPLORER = 2


def mark_shared_sessions(apps, schema_editor):
    """Set `Session.shared_by_member` from the links and contributions that exist."""
    sessions = apps.get_model("exploring", "Session").objects
    links = apps.get_model("teams", "ShareLink").objects
    memberships = apps.get_model("teams", "Membership").objects
    policies = apps.get_model("teams", "Policy").objects

    participants = {}
    for session_id, user_id in links.values_list("session", "users"):
        participants.setdefault(session_id, set()).add(user_id)
    for app_label, model_name in (("exploring", "Step"), ("teams", "Comment"), ("teams", "CardName")):
        rows = apps.get_model(app_label, model_name).objects.exclude(author=F("session__owner"))
        for session_id, user_id in rows.values_list("session", "author").distinct():
            participants.setdefault(session_id, set()).add(user_id)

    for session_id, user_ids in participants.items():
        session = sessions.select_related("collection").get(pk=session_id)
        roles = dict(memberships.filter(collection=session.collection).values_list("user", "role"))
        roles[session.collection.owner_id] = EXPLORER
        # A former member and a former patron both lack a role. Only the first shared with the team.
        shared_with_team = (
            session.owner_id in roles
            or not user_ids.isdisjoint(roles)
            or links.filter(session=session, audience="members").exists()
        )
        is_open = policies.filter(collection=session.collection, is_open=True).exists()
        if roles.get(session.owner_id, 0) >= EXPLORER or (shared_with_team and not is_open):
            sessions.filter(pk=session_id).update(shared_by_member=True)


class Migration(migrations.Migration):
    dependencies = [("teams", "0002_revocations"), ("exploring", "0002_shared_by_member")]

    operations = [migrations.RunPython(mark_shared_sessions, migrations.RunPython.noop)]
