"""Which operations of a tree's log are in effect, given its undos, redos and restores."""

from pyroaring import BitMap

from scattergather.core.batching import iter_batches
from scattergather.topics.models import Operation, Tree
from scattergather.topics.services.operation_log import REDO, RESTORE, SETTINGS, UNDO


def update_reverted_flags(tree: Tree) -> None:
    """Mark an operation as reverted if a later, unreverted one undoes it or restores past it."""
    reversions = tree.operations.exclude(target=None).order_by("-number")
    expected = BitMap()
    for number, kind, target in reversions.values_list("number", "kind", "target"):
        if target is not None and number not in expected:
            expected.update(range(target + 1, number) if kind == RESTORE else [target])
    stored = BitMap(tree.operations.filter(reverted=True).values_list("number", flat=True))
    # A restore leaves the tree's settings as they are.
    expected -= BitMap(tree.operations.filter(kind=SETTINGS).values_list("number", flat=True))
    for numbers, reverted in ((expected - stored, True), (stored - expected, False)):
        for batch in iter_batches(numbers):
            tree.operations.filter(number__in=batch).update(reverted=reverted)


def get_original_operation(operation: Operation) -> Operation:
    """Return the edit that `operation` undoes or redoes, or else `operation`."""
    if operation.kind not in (UNDO, REDO):
        return operation
    number = _get_original_numbers(operation.tree_id).get(operation.number, operation.number)
    return Operation.objects.defer("changes").get(tree=operation.tree_id, number=number)


def get_latest_repetition(operation: Operation) -> Operation:
    """Return the latest unreverted repetition of `operation`, or `operation` if it has none.

    After an undo and a redo, only the redo's changes are exact, so it is the one to revert.
    """
    originals = _get_original_numbers(operation.tree_id)
    original = originals.get(operation.number, operation.number)
    repetitions = Operation.objects.filter(
        tree=operation.tree_id,
        number__in=[key for key, value in originals.items() if value == original and key > operation.number],
        kind=UNDO if operation.kind == UNDO else REDO,
        reverted=False,
    )
    return repetitions.order_by("number").last() or operation


def _get_original_numbers(tree_id: int) -> dict[int, int]:
    reversions = Operation.objects.filter(tree=tree_id, kind__in=[UNDO, REDO]).order_by("number")
    originals: dict[int, int] = {}
    for number, target in reversions.values_list("number", "target"):
        if target is not None:
            originals[number] = originals.get(target, target)
    return originals
