"""The EMAIL_URL variable as an entry of Django's MAILERS setting."""

from typing import Any

import environ

SMTP_TIMEOUT_SECONDS = 10
# django-environ gives the names of the deprecated EMAIL_* settings.
_SMTP_OPTIONS = {
    "EMAIL_HOST": "host",
    "EMAIL_PORT": "port",
    "EMAIL_HOST_USER": "username",
    "EMAIL_HOST_PASSWORD": "password",
    "EMAIL_USE_TLS": "use_tls",
    "EMAIL_USE_SSL": "use_ssl",
}


def parse_mailer_url(url: str) -> dict[str, Any]:
    parsed = environ.Env.email_url_config(url)
    options = {}
    if url.startswith("smtp"):
        options = {option: parsed[name] for name, option in _SMTP_OPTIONS.items() if name in parsed}
        options["timeout"] = SMTP_TIMEOUT_SECONDS
    elif url.startswith("filemail"):
        options = {"file_path": parsed["EMAIL_FILE_PATH"]}
    return {"BACKEND": parsed["EMAIL_BACKEND"], "OPTIONS": options}
