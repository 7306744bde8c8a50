"""Installs a released commit in a virtual environment of its own."""

import subprocess
import sys
from pathlib import Path

from uv import find_uv_bin

from tests.shared_data import require_dependency

DIRECTORY = Path(__file__).parent
ROOT = DIRECTORY.parents[1]
RELEASED_COMMITS = sorted(path.stem for path in DIRECTORY.glob("*.lock"))
# The label of a model in a released backup, and its current label.
RENAMED_TABLES = {
    "annotating.change": "annotating.annotationchange",
    "pictures.picture": "pictures.visualization",
    "teams.membership": "documents.membership",
    "teams.policy": "documents.policy",
    "teams.invitation": "documents.invitation",
    "teams.sharelink": "exploring.sharelink",
    "teams.presence": "exploring.presence",
    "teams.comment": "exploring.comment",
    "teams.cardname": "exploring.cardname",
    "teams.sharelink_users": "exploring.sharelink_users",
    "pictures.stepnote": "exploring.stepnote",
    "topics.errand": "topics.treetask",
    "filing.batch": "filing.classificationbatch",
    "filing.enquiry": "filing.classificationrequest",
    "filing.subject": "filing.proposedtopic",
    "web.rememberedrequest": "web.idempotencyrecord",
}


def install_release(commit, directory):
    """Return the command line of `commit`'s program. An installation in `directory` is reused."""
    source, environment, stamp = directory / "source", directory / "environment", directory / "installed"
    lock_file = DIRECTORY / f"{commit}.lock"
    expected_stamp = f"{directory}\n{sys.version}\n{lock_file.read_text()}"
    if not stamp.exists() or stamp.read_text() != expected_stamp:
        archive = subprocess.run(["git", "archive", commit], cwd=ROOT, capture_output=True)
        require_dependency(archive.returncode == 0, f"Commit {commit} is not in this clone's history")
        source.mkdir(exist_ok=True)
        subprocess.run(["tar", "-x", "-C", source], input=archive.stdout, check=True)
        uv = [find_uv_bin(), "--quiet"]
        subprocess.run([*uv, "venv", "--clear", "--python", sys.executable, environment], check=True)
        options = ["--python", environment, "--compile-bytecode", "--constraints", lock_file]
        subprocess.run([*uv, "pip", "install", *options, f"{source}[postgres,semantic]"], check=True)
        stamp.write_text(expected_stamp)
    return [str(environment / "bin" / "scattergather")]
