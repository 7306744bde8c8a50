"""Slack exports: CHANNEL/YYYY-MM-DD.json holds messages, and files beside the channels name users."""

import html
import re
from collections.abc import Iterator, Mapping
from pathlib import PurePosixPath
from typing import Any

import orjson

from scattergather.readers.files import InputFile
from scattergather.readers.formats.interface import STANDARD_FIELD_MAP, Fields, FilePart, PartItem, RawRecord
from scattergather.readers.markup import replace_chat_sequences
from scattergather.readers.records import Notice, UnreadableError
from scattergather.readers.values import convert_to_text

_NAME_FILES = ("org_users.json", "users.json", "channels.json", "groups.json")
_OTHER_WORKSPACE_FILES = (
    *("dms.json", "mpims.json", "integration_logs.json", "canvases.json", "lists.json"),
    *("file_conversations.json", "huddle_transcripts.json", "content_flags.json"),
)
_WORKSPACE_ID = re.compile(r'"id"\s*:\s*"[UWCG][A-Z\d]{2,15}"')
_WORKSPACE_KEY = re.compile(r'"(?:profile|purpose|team_id|real_name)"\s*:')
_MESSAGE_TYPE = re.compile(r'"type"\s*:\s*"message"')
_TIMESTAMP = re.compile(r'"ts"\s*:\s*"\d{9,10}\.\d+"')
_DAY_FILE = re.compile(r"\d{4}-\d\d-\d\d\.json")
# Subtypes that Slack itself posts. Others, such as thread_broadcast and bot_message, have content.
_EVENT_SUBTYPE = re.compile(
    r"(?:channel|group|bot|app_conversation)_(?!message)\w+|(?:un)?pinned_item|message_(?:changed|deleted)"
    r"|reminder_add|tombstone|huddle_thread|joiner_notification\w*"
)
_BARE_LINK = re.compile(r"<(?:mailto:|(?=https?://))([^\s<>|]+)>")


def has_messages(file: InputFile) -> bool:
    return bool(_MESSAGE_TYPE.search(file.head_text) and _TIMESTAMP.search(file.head_text))


def is_workspace_file(file: InputFile) -> bool:
    """Return whether `file` is an export's list of users, channels or settings."""
    path = PurePosixPath(file.name)
    if path.name not in _NAME_FILES + _OTHER_WORKSPACE_FILES:
        return False
    if (
        path.name in _NAME_FILES
        and _WORKSPACE_ID.search(file.head_text)
        and _WORKSPACE_KEY.search(file.head_text)
    ):
        return True
    return bool(_load_names(file, path.parent))


def build_slack_part(file: InputFile, items: Iterator[PartItem]) -> FilePart:
    """Return the part for the JSON records in `items`."""
    messages = _iter_messages(file, items)
    return FilePart(
        file.name, "Slack", messages, STANDARD_FIELD_MAP, may_contain_markup=False, has_legacy_reading=True
    )


def _iter_messages(file: InputFile, items: Iterator[PartItem]) -> Iterator[PartItem]:
    path = PurePosixPath(file.document_id)
    channel = path.parent.name if _DAY_FILE.fullmatch(path.name) else ""
    names_by_id = _load_names(file, PurePosixPath(file.name).parent.parent)
    event_count = 0
    for item in items:
        if not isinstance(item, RawRecord):
            yield item
        elif _EVENT_SUBTYPE.fullmatch(convert_to_text(item.fields.get("subtype"))):
            event_count += 1
        else:
            yield RawRecord(item.where, _extract_fields(item.fields, channel, names_by_id))
    if event_count:
        yield Notice(f"{file.name}: automatic notices, such as who joined, are skipped ({event_count:,}).")


def _extract_fields(message: Fields, channel: str, names_by_id: Mapping[str, str]) -> Fields:
    def get_text(*names: str) -> str:
        return next(filter(None, (convert_to_text(message.get(name)) for name in names)), "")

    # Applications put their content in blocks or attachments, and leave the text empty.
    raw_text = get_text("text") or "\n\n".join(
        _list_block_texts(message.get("blocks"))
        or _list_values(message.get("attachments"), "text", "fallback")
    )
    text = replace_chat_sequences(_BARE_LINK.sub(r"\1", raw_text), names_by_id)
    text = re.sub("&(?:amp|lt|gt);", lambda match: html.unescape(match[0]), text).strip()
    author = names_by_id.get(get_text("user")) or get_text(
        "user_profile.real_name", "user_profile.name", "username", "bot_profile.name", "user"
    )
    channel = channel or get_text("channel_name", "channel.name", "channel")
    timestamp = get_text("ts")
    return {
        "id": "/".join(filter(None, [channel, timestamp])) if timestamp else "",  # Unique within a channel.
        "text": text,
        "text_as_written": raw_text if raw_text.strip() != text else "",
        "authors": [author] if author else [],
        "date": timestamp.partition(".")[0],
        "channel": channel,
        "thread": get_text("thread_ts"),
        "reply_count": message.get("reply_count"),
        "subtype": get_text("subtype"),
        "reactions": _list_values(message.get("reactions"), "name"),
        "attachments": _list_values(message.get("files"), "name", "title"),
    }


def _list_block_texts(value: Any) -> list[str]:
    """Return the texts in Block Kit's nested objects and lists, in order."""
    if isinstance(value, list):
        return [text for child in value for text in _list_block_texts(child)]
    if not isinstance(value, dict):
        return []
    if isinstance(text := value.get("text"), str):
        return [text]
    return _list_block_texts([text, value.get("fields"), value.get("elements")])


def _list_values(entries: Any, *keys: str) -> list[str]:
    """Return the first non-empty value among `keys` of each object in the list `entries`."""
    objects = (entry for entry in entries if isinstance(entry, dict)) if isinstance(entries, list) else ()
    values = (next(filter(None, map(entry.get, keys)), "") for entry in objects)
    return [convert_to_text(value) for value in values if value]


def _load_names(file: InputFile, directory: PurePosixPath) -> dict[str, str]:
    """Return the names of users and channels by id, from the export's files in `directory`."""
    cache_key = f"slack:{directory}"
    if cache_key not in file.index.cache:
        file.index.cache[cache_key] = {
            entry["id"]: name
            for file_name in _NAME_FILES
            for entry in _read_entries(file, str(directory / file_name))
            if (name := "".join(_list_values([entry.get("profile"), entry], "real_name", "name")[:1]))
        }
    names_by_id: dict[str, str] = file.index.cache[cache_key]
    return names_by_id


def _read_entries(file: InputFile, name: str) -> list[Fields]:
    if not (build_file := file.index.factories.get(name)):
        return []
    try:
        text = build_file().read_text()
        entries = orjson.loads(text) if _WORKSPACE_ID.search(text) and _WORKSPACE_KEY.search(text) else []
    except UnreadableError, OSError, orjson.JSONDecodeError:  # Messages are readable without names.
        return []
    return [
        entry
        for entry in (entries if isinstance(entries, list) else ())
        if isinstance(entry, dict) and isinstance(entry.get("id"), str)
    ]
