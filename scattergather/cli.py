"""The `scattergather` program. Its commands are in management/commands."""

import os
import sys
from collections.abc import Callable
from importlib import import_module

from scattergather.management import startup

# These skip django.setup(), which takes longer than they do on a small file.
STANDALONE_COMMANDS = ("cluster", "preview")
# These run without pandas. `demo` and `web` cannot, because the demo's package imports it.
ENGINE_COMMANDS = ("cluster", "harvest", "ingest", "preview", "tree", "worker")


def main() -> None:
    os.environ["DJANGO_SETTINGS_MODULE"] = "scattergather.settings"
    # Parallel work comes from several workers, and BLAS threads would only compete with them.
    for variable in ("OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "MKL_NUM_THREADS"):
        os.environ.setdefault(variable, "1")
    arguments = ["scattergather", *sys.argv[1:]]
    command_name = arguments[1] if arguments[1:] else "help"
    startup.reduce_garbage_collection()
    startup.reduce_imports(hide_optional_modules=command_name in ENGINE_COMMANDS)
    with startup.suspend_garbage_collection():
        run_command = _prepare_command(command_name, arguments)
    run_command(arguments)


def _prepare_command(name: str, arguments: list[str]) -> Callable[[list[str]], None]:
    """Import the command `name`, and return the function that runs it with `arguments`."""
    from django.core.exceptions import ImproperlyConfigured
    from django.core.management import execute_from_command_line, load_command_class

    from scattergather.core.installation import create_data_directory

    try:
        import_module("scattergather.settings")
    except ImproperlyConfigured as error:
        sys.exit(str(error))
    if name in ("help", "-h", "--help") and not arguments[2:]:
        return lambda _: _print_commands()
    if name in STANDALONE_COMMANDS or _load_commands().get(name) == "scattergather":
        return load_command_class("scattergather", name).run_from_argv
    if not name.startswith("-") and name not in ("help", "version", *_load_commands()):
        sys.exit(f"There is no command {name!r}; `scattergather --help` lists them.")
    if name == "check":  # Django's system checks open the database.
        create_data_directory()
    return execute_from_command_line


def _load_commands() -> dict[str, str]:
    import django
    from django.core.management import get_commands

    django.setup()
    return get_commands()


def _print_commands() -> None:
    """Print only this project's commands. Django's help would also list its own 40."""
    from django.core.management import load_command_class

    command_names = sorted(name for name, app in _load_commands().items() if app == "scattergather")
    lines = [f"  {name:<9}{load_command_class('scattergather', name).help}" for name in command_names]
    print("usage: scattergather COMMAND [--help]\n", *lines, sep="\n")
