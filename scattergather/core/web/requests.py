from django.http import QueryDict

from scattergather.errors import UserError

MAX_INTEGER = 2**31 - 1


def parse_integer(text: str) -> int:
    if not (text.isascii() and text.isdigit() and len(text) < 11 and int(text) <= MAX_INTEGER):
        raise UserError(f"{text[:40]!r} is not a whole number.")
    return int(text)


def get_integer(data: QueryDict, name: str, default: int) -> int:
    return parse_integer(text) if (text := data.get(name, "").strip()) else default


def get_optional_integer(data: QueryDict, name: str) -> int | None:
    return parse_integer(text) if (text := data.get(name)) else None


def get_integer_list(data: QueryDict, name: str) -> list[int]:
    return [parse_integer(text) for text in data.getlist(name)]


API_PREFIX = "/api/"
