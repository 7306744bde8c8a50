"""User-defined card names. They are stored per step, because scatters are shared between sessions."""

from collections.abc import Sequence

from scattergather.exploration.sessions.models import CardName, Cluster, Step


def apply_card_names(step: Step, clusters: Sequence[Cluster]) -> list[Cluster]:
    names = dict(CardName.objects.filter(step=step).order_by("pk").values_list("cluster", "name"))
    for cluster in clusters:
        # The page reverts to `first_label` when the renaming is undone.
        vars(cluster).update(first_label=cluster.label, label=names.get(cluster.index, cluster.label))
    return list(clusters)
