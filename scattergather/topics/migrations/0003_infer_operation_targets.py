"""Earlier logs name what an undo or a restore reverted only in its summary."""

from django.db import migrations

PREFIXES = {"undo": "Undid: ", "redo": "Redid: "}


def infer_targets(apps, schema_editor):
    operations = apps.get_model("topics", "Operation").objects.using(schema_editor.connection.alias)
    reversions = operations.filter(kind__in=["undo", "redo", "restore"])
    for tree_id in set(reversions.values_list("tree", flat=True)):
        log = list(operations.filter(tree=tree_id).defer("changes").order_by("number"))
        candidates = {}
        for operation in log:
            subject = operation.summary.removeprefix(PREFIXES.get(operation.kind, ""))
            if operation.kind == "restore":
                operation.target = int(operation.summary.rpartition(" ")[2])
            elif operation.kind in PREFIXES and (numbers := candidates.get((subject, operation.kind == "redo"))):
                operation.target = numbers.pop()
            if operation.reverted:
                candidates.setdefault((subject, operation.kind == "undo"), []).append(operation.number)
        reverted = set()
        for operation in reversed(log):
            operation.reverted = operation.number in reverted and operation.kind != "settings"
            if operation.target is not None and not operation.reverted:
                is_restore = operation.kind == "restore"
                reverted.update(range(operation.target + 1, operation.number) if is_restore else [operation.target])
        operations.bulk_update(log, ["target", "reverted"], batch_size=200)


class Migration(migrations.Migration):
    dependencies = [("topics", "0002_operation_target_tree_deleted")]
    operations = [migrations.RunPython(infer_targets, migrations.RunPython.noop)]
