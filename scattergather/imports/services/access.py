from scattergather.accounts.models import User
from scattergather.documents.services.access import Role, get_collection_role, require_role
from scattergather.imports.models import Import


def get_authorized_import(user: User, import_id: int, minimum_role: Role = Role.CURATOR) -> Import:
    import_ = Import.objects.select_related("collection", "job").filter(pk=import_id).first()
    require_role(get_collection_role(import_.collection, user) if import_ else None, minimum_role, "import")
    assert import_
    return import_
