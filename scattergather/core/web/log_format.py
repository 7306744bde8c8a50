"""Redacts secret tokens from the request paths that Django logs."""

import logging
import re

_SECRET = re.compile(r"(/(?:sign-in|invitations|shared|reset/[\w-]+)/)[\w.-]{20,}")


class RedactingFormatter(logging.Formatter):
    def format(self, record: logging.LogRecord) -> str:
        return _SECRET.sub(r"\1…", super().format(record))
