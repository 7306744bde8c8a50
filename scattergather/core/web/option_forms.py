from typing import Any

from django.http import QueryDict

from scattergather.core.option_fields import OptionField, list_option_fields
from scattergather.core.web.requests import parse_integer
from scattergather.errors import UserError


def parse_options(form: QueryDict, defaults: Any) -> dict[str, Any]:
    """Return the option values in `form` (see templates/core/option.html). Empty fields use `defaults`."""
    return {field.name: _parse_value(field, form) for field in list_option_fields(defaults)}


def _parse_value(field: OptionField, form: QueryDict) -> Any:
    text = form.get(field.name, "")
    if field.kind == "flag":
        return bool(text)
    if not text:
        return field.value
    if field.kind == "names":
        return form.getlist(field.name)
    if field.kind == "whole":
        return parse_integer(text)
    if field.kind == "number":
        try:
            return float(text)
        except ValueError:
            raise UserError(f"“{field.label}” must be a number, not {text[:40]!r}.") from None
    return text
