"""Shared by all commands: error handling, option parsing, progress bars and sanitised output."""

import argparse
import io
import os
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import TYPE_CHECKING, Any, NoReturn

import orjson
from django.core.management.base import BaseCommand, CommandParser
from django.db import OperationalError

from scattergather import readers
from scattergather.core.installation import prepare_database
from scattergather.core.option_fields import list_option_fields
from scattergather.core.text import to_single_line
from scattergather.errors import READABLE_ERRORS

if TYPE_CHECKING:
    from scattergather.core.jobs.services.runner import ProgressListener


def exit_with_error(message: object, exit_code: int = 1) -> NoReturn:
    print(to_single_line(str(message)), file=sys.stderr)
    sys.exit(exit_code)


def suppress_usage_on_error(parser: argparse.ArgumentParser) -> None:
    """Make `parser` report an invalid argument in one line, without the usage text."""
    parser.error = lambda message: exit_with_error(f"{parser.prog}: {message}.", 2)  # type: ignore[method-assign]


class Command(BaseCommand):
    requires_system_checks: list[str] = []
    needs_database = True
    suppressed_base_arguments = {
        "--force-color",
        "--no-color",
        "--pythonpath",
        "--settings",
        "--traceback",
        "--verbosity",
        "--version",
    }

    def create_parser(self, prog_name: str, subcommand: str, **kwargs: Any) -> CommandParser:
        parser = super().create_parser(prog_name, subcommand, **kwargs)
        suppress_usage_on_error(parser)
        return parser

    def execute(self, *args: Any, **options: Any) -> str | None:
        if isinstance(sys.stdout, io.TextIOWrapper):  # JSON is UTF-8 in any locale (RFC 8259).
            sys.stdout.reconfigure(encoding="utf-8" if options.get("json") else None, errors="replace")
        try:
            if self.needs_database:
                prepare_database()
            return super().execute(*args, **options)
        except READABLE_ERRORS as error:
            exit_with_error(error)
        except OperationalError as error:
            exit_with_error(f"The database cannot be used: {error}")
        except KeyboardInterrupt:
            exit_with_error("Stopped.", 130)
        except BrokenPipeError:  # As after `| head`. The flush at exit would raise it again.
            os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
            sys.exit(1)
        except OSError as error:
            exit_with_error(f"{error.filename or 'A file'} cannot be used: {error.strerror or error}.")

    def print_json(self, value: object) -> None:
        self.stdout.write(orjson.dumps(value).decode())

    def print_warning(self, message: str) -> None:
        self.stderr.write(to_single_line(message), str)


def add_options(parser: CommandParser, title: str, defaults: Any) -> None:
    group = parser.add_argument_group(title)
    settings_by_kind: dict[str, dict[str, Any]] = {
        "flag": {"action": "store_true"},
        "whole": {"type": int, "metavar": "N"},
        "number": {"type": float, "metavar": "X"},
        "name": {"metavar": "NAME"},
        "names": {"action": "append", "metavar": "NAME"},
    }
    for field in list_option_fields(defaults):
        argument_settings = settings_by_kind.get(field.kind, {"choices": list(field.choices)})
        flag = "--" + field.name.replace("_", "-")
        group.add_argument(
            flag, default=argparse.SUPPRESS, help=field.help.replace("%", "%%"), **argument_settings
        )


def extract_options(arguments: dict[str, Any], defaults: Any) -> dict[str, Any]:
    return {
        field.name: arguments[field.name] for field in list_option_fields(defaults) if field.name in arguments
    }


def add_reading_arguments(parser: CommandParser) -> None:
    parser.add_argument("paths", nargs="+", type=Path, metavar="PATH", help="Files, directories or archives.")
    parser.add_argument("--json", action="store_true", help="Print one JSON value.")
    add_options(parser, "reading", readers.ReadOptions())


def build_read_options(arguments: dict[str, Any]) -> readers.ReadOptions:
    return readers.ReadOptions(**extract_options(arguments, readers.ReadOptions()))


@contextmanager
def show_progress_bar() -> Iterator[ProgressListener | None]:
    """Yield a listener that draws a progress bar on stderr, or None if stderr is not a terminal."""
    if not sys.stderr.isatty():
        yield None
        return
    from rich.console import Console
    from rich.progress import Progress

    with Progress(console=Console(stderr=True), transient=True, redirect_stdout=False) as bar:
        task = bar.add_task("Starting", total=1)
        yield lambda activity, fraction: bar.update(task, description=activity, completed=fraction)
