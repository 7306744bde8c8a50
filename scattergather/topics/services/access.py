"""Loading a tree and authorizing the user in one call."""

from scattergather.accounts.models import User
from scattergather.documents.services.access import Role, get_collection_role, require_role
from scattergather.topics.models import Tree


def get_authorized_tree(
    user: User, tree_id: int, required_role: Role, *, include_deleted: bool = False
) -> Tree:
    trees = Tree.all_objects if include_deleted else Tree.objects
    tree = trees.select_related("collection").filter(pk=tree_id).first()
    require_role(get_collection_role(tree.collection, user) if tree else None, required_role, "tree")
    assert tree
    return tree
