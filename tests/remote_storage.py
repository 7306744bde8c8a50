from django.core.files.storage import FileSystemStorage, Storage


class RemoteStorage(Storage):
    """Like an object store, it has no local paths."""

    def __init__(self, location):
        local_storage = FileSystemStorage(location)
        self._open, self._save = local_storage._open, local_storage._save
        self.delete, self.exists, self.listdir, self.size = (
            local_storage.delete,
            local_storage.exists,
            local_storage.listdir,
            local_storage.size,
        )
