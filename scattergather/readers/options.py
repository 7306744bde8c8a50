"""Options that override the inferred field mapping."""

from dataclasses import dataclass, field

from scattergather.errors import UserError

DATE_ORDERS = {"auto": "Work it out", "dmy": "Day first (31/12/2024)", "mdy": "Month first (12/31/2024)"}
# The options that describe one file's columns. The others apply to a whole import.
COLUMN_OPTIONS = (
    "title_field",
    "text_fields",
    "id_field",
    "date_field",
    "date_order",
    "ignore_ids",
    "separate_answers",
)


@dataclass(frozen=True)
class ReadOptions:
    """Field names are case-insensitive. A file that lacks a named field keeps the inferred one."""

    title_field: str | None = field(
        default=None, metadata={"label": "Title", "help": "The column that holds each document's title."}
    )
    text_fields: tuple[str, ...] = field(
        default=(), metadata={"label": "Text", "help": "The columns that hold its text, joined in order."}
    )
    id_field: str | None = field(
        default=None,
        metadata={"label": "Id", "help": "The column that identifies it when you import it again."},
    )
    date_field: str | None = field(
        default=None, metadata={"label": "Date", "help": "The column that holds its date or year."}
    )
    date_order: str = field(
        default="auto",
        metadata={
            "label": "Date order",
            "help": "How to read dates like 01/02/2024.",
            "choices": DATE_ORDERS,
        },
    )
    ignore_ids: bool = field(
        default=False,
        metadata={
            "label": "Ignore the file's ids",
            "help": "Identify documents by their content, for files whose ids only number the rows.",
        },
    )
    passages: bool = field(
        default=False,
        metadata={
            "label": "Cut long documents into passages",
            "help": "Each passage becomes a document that links back to its source.",
        },
    )
    replace_by_id: bool = field(
        default=False,
        metadata={
            "label": "Replace documents that have the same id",
            "help": "Even if they say something else. Fields that the new record lacks are removed.",
        },
    )
    separate_answers: bool = field(
        default=False,
        metadata={
            "label": "One document for each answer",
            "help": "Lets you explore one question at a time. Otherwise a person’s answers stay together.",
        },
    )

    def __post_init__(self) -> None:
        # Options that were stored as JSON are deserialized with a list.
        object.__setattr__(self, "text_fields", tuple(self.text_fields or ()))
        if self.date_order not in DATE_ORDERS:
            raise UserError(
                f"The date order must be one of {', '.join(DATE_ORDERS)}, not “{self.date_order}”."
            )
