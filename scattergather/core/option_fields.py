"""One description of a dataclass of options, from which its form and its command-line flags are built."""

from collections.abc import Mapping
from dataclasses import dataclass, fields
from typing import Any, Literal

OptionKind = Literal["choice", "flag", "whole", "number", "name", "names"]
_KINDS: dict[type, OptionKind] = {bool: "flag", int: "whole", float: "number", tuple: "names"}


@dataclass(frozen=True)
class OptionField:
    name: str
    kind: OptionKind
    value: Any
    label: str
    help: str
    choices: Mapping[str, str]


def list_option_fields(options: Any) -> list[OptionField]:
    return [
        OptionField(
            field.name,
            "choice" if "choices" in field.metadata else _KINDS.get(type(field.default), "name"),
            getattr(options, field.name),
            field.metadata["label"],
            field.metadata["help"],
            field.metadata.get("choices", {}),
        )
        for field in fields(options)
    ]
