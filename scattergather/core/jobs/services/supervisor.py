"""Starting the web server and the workers of `serve`, and restarting them when they exit."""

import logging
import os
import signal
import subprocess
import sys
import threading
import time
from collections.abc import Callable, Sequence

from django.db import Error, connection

from scattergather.core.jobs.services.recovery import sweep_jobs
from scattergather.errors import UserError

SUPERVISED_VARIABLE = "_SCATTERGATHER_SUPERVISED"
SWEEP_SECONDS = 2
STOP_TIMEOUT_SECONDS = 3
FAILED_START_SECONDS = 5
FAILED_START_LIMIT = 5

logger = logging.getLogger(__name__)


class ChildProcess:
    def __init__(self, arguments: Sequence[str]) -> None:
        self.arguments = arguments
        self.failed_start_count = 0
        self._start_process()

    def _start_process(self) -> None:
        self.started_at = time.monotonic()
        self.process = subprocess.Popen(
            [sys.executable, "-P", "-m", "scattergather", *self.arguments],
            stdin=subprocess.PIPE,
            env={**os.environ, SUPERVISED_VARIABLE: "1", "PYTHONPATH": os.pathsep.join(sys.path)},
            start_new_session=True,  # Ctrl+C reaches only the supervisor, which stops children in order.
        )

    def restart_if_exited(self) -> bool:
        """Restart the process if it has exited, and return whether it had."""
        exit_code = self.process.poll()
        if exit_code is None:
            return False
        is_failed_start = exit_code > 0 and time.monotonic() - self.started_at < FAILED_START_SECONDS
        self.failed_start_count = self.failed_start_count + 1 if is_failed_start else 0
        name = " ".join(self.arguments)
        if self.failed_start_count >= FAILED_START_LIMIT:
            raise UserError(f"`{name}` cannot start (exit code {exit_code}); its messages are above.")
        logger.warning("`%s` ended with status %s and is being replaced.", name, exit_code)
        self._start_process()
        return True


def supervise_commands(commands: Sequence[Sequence[str]], on_tick: Callable[[], None]) -> None:
    """Run `commands` as child processes, and call `sweep_jobs` and `on_tick`, until SIGINT or SIGTERM."""
    stop_event = threading.Event()
    for signal_number in (signal.SIGINT, signal.SIGTERM):
        signal.signal(signal_number, lambda *_: stop_event.set())
    children = [ChildProcess(arguments) for arguments in commands]
    next_sweep_at = 0.0
    try:
        while not stop_event.wait(0.1):
            restarted = [child for child in children if child.restart_if_exited()]
            try:
                if restarted or time.monotonic() > next_sweep_at:
                    next_sweep_at = time.monotonic() + SWEEP_SECONDS
                    sweep_jobs()
                on_tick()
            except Error as error:
                logger.warning("The database is unreachable: %s", error)
                connection.close()
    finally:
        _stop_children(children)


def _stop_children(children: Sequence[ChildProcess]) -> None:
    for child in children:
        child.process.terminate()
    deadline = time.monotonic() + STOP_TIMEOUT_SECONDS
    for child in children:
        try:
            child.process.wait(max(0, deadline - time.monotonic()))
        except subprocess.TimeoutExpired:  # Its job starts again with the next `serve`.
            child.process.kill()
            child.process.wait()


def exit_with_supervisor() -> None:
    """Exit this child process when the supervisor's pipe closes, which happens even after SIGKILL."""

    def wait_for_eof() -> None:
        os.read(sys.stdin.fileno(), 1)
        os._exit(0)

    if os.environ.get(SUPERVISED_VARIABLE):
        threading.Thread(target=wait_for_eof, daemon=True).start()
