"""Sending email. It is optional, because every mailed link can also be copied from a page."""

import logging

from django.conf import settings
from django.core.mail import send_mail
from django.template.loader import render_to_string

logger = logging.getLogger(__name__)


def send_template_mail(address: str, subject: str, template: str, context: dict[str, object]) -> bool:
    """Render `template` and send it to `address`. Return whether the mail server accepted it."""
    if not (settings.EMAIL_URL and address):
        return False
    try:
        send_mail(subject, render_to_string(template, context), None, [address])
    except OSError as error:
        logger.warning("Mail from template %s could not be sent: %s", template, error)
        return False
    return True
