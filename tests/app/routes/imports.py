from django.core.files.uploadedfile import SimpleUploadedFile

from tests.app.route_tables import Access, Route


def _build_upload(scenario):
    return {"files": SimpleUploadedFile("note.txt", b"A note on gardens.")}


ARGUMENTS = {
    "import_id": lambda scenario: scenario.collection.import_set.first().pk,
    "file_key": lambda scenario: "0" * 32,
}
ROUTES = [
    Route("upload", "POST", Access.ACCOUNT, _build_upload),
    Route("load-demo", "POST", Access.ACCOUNT),
    Route("upload-into", "POST", Access.CURATOR, _build_upload),
    Route("import", "GET", Access.CURATOR),
    Route("upload-more", "POST", Access.CURATOR, _build_upload),
    Route("import-act", "POST", Access.CURATOR),
    Route("import-undo", "POST", Access.OWNER),
    Route("import-report", "GET", Access.CURATOR),
    Route("api:upload_files", "POST", Access.CURATOR, _build_upload, multipart=True),
    Route("api:get_import", "GET", Access.CURATOR),
    Route("api:discard_import", "DELETE", Access.CURATOR),
    Route("api:start_import", "POST", Access.CURATOR),
    Route("api:cancel_import", "POST", Access.CURATOR),
    Route("api:retry_import", "POST", Access.CURATOR),
    Route("api:undo_import", "POST", Access.OWNER),
    Route("api:correct_file", "PUT", Access.CURATOR),
    Route("api:get_import_report", "GET", Access.CURATOR),
]
