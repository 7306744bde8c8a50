"""A steering step as sentences for pages and the method record, and as a request that repeats it."""

from typing import Any

from scattergather.core.text import format_count, format_name_list
from scattergather.documents.bitmaps import decode_bitmap
from scattergather.exploration.sessions.models import Step
from scattergather.exploration.steps.services.steering import computation
from scattergather.exploration.steps.services.steering.actions import list_group_numbers

# Each action's API route has the name of the action.
ACTIONS = computation.ACTIONS | {Step.Action.TOP, Step.Action.WORDS, Step.Action.LOOK_PAST}


def _quote_names(names: list[str]) -> str:
    return format_name_list([f"“{name}”" for name in names], len(names))


def _list_input_numbers(step: Step, key: str) -> list[int]:
    return list(decode_bitmap(step.inputs[key]) & step.session.collection.members)


def format_instruction(step: Step) -> str:
    """Return the action of `step` in the imperative, with the group numbers of its parent."""
    detail = step.detail
    name_clause = f" called “{detail['label']}”" if "label" in detail else ""
    match step.action:
        case Step.Action.MERGE:
            numbers = list_group_numbers(detail)
            return f"Merge groups {format_name_list(numbers, len(numbers))} into one{name_clause}."
        case Step.Action.SPLIT:
            count_clause = "" if detail["groups"] == "auto" else f" into {detail['groups']}"
            return f"Split group {detail['cluster'] + 1}{count_clause}."
        case Step.Action.MOVE:
            target = "a new group" if detail["cluster"] is None else f"group {detail['cluster'] + 1}"
            documents = format_count(len(_list_input_numbers(step, "documents")), "document")
            return f"Move {documents} to {target}{name_clause}."
        case Step.Action.REFINE:
            return f"Regroup with the corrections so far. {format_outcome(step)}".strip()
        case Step.Action.HEADINGS:
            labels = _quote_names([heading["label"] for heading in detail["headings"]])
            return f"Group under {labels}, and scatter the rest. {format_outcome(step)}".strip()
        case Step.Action.SIMILAR:
            return f"Rank the documents: {step.name.lower()}."
        case Step.Action.TOP:
            return f"Scatter the examples and the first {detail['count']:,} of the ranking."
        case Step.Action.WORDS:
            changes = [
                f"{verb} {_quote_names(detail[verb])}"
                for verb in ("ignore", "stress", "restore")
                if detail[verb]
            ]
            return f"From this step on, {'; '.join(changes)}."
    return "Regroup by what the previous groups do not explain."


def format_outcome(step: Step) -> str:
    """Return what the finished `step` changed, or "" if it is no steering step."""
    if step.action not in ACTIONS or step.scatter is None or not step.size:
        return ""
    outcome = step.scatter.outcome
    match step.action:
        case Step.Action.MERGE | Step.Action.MOVE:
            return f"{step.name}."
        case Step.Action.SPLIT if outcome["part_count"] < 2:
            return f"Group {step.detail['cluster'] + 1} stays whole: its documents cannot be told apart."
        case Step.Action.SPLIT:
            return f"{step.name} into {outcome['part_count']}."
        case Step.Action.REFINE:
            moved_count = outcome["moved_count"]
            return (
                f"{format_count(moved_count, 'other document')} moved."
                if moved_count
                else "No other document moved."
            )
        case Step.Action.HEADINGS:
            text = f"{format_count(outcome['assigned_count'], 'document')} went under the headings."
            empty_headings = outcome["empty_headings"]
            return f"{text} Nothing here fits {_quote_names(empty_headings)}." if empty_headings else text
        case Step.Action.SIMILAR if not outcome["similar_count"]:
            return "No other document is clearly like your examples. The ranking has the nearest."
        case Step.Action.SIMILAR:
            return f"Found {outcome['similar_count']:,} more like your examples."
        case Step.Action.TOP:
            return f"These are your examples and the first {step.detail['count']:,} of the ranking."
        case Step.Action.WORDS:
            return "Scattered again."
    return "These groups leave out the words that set the previous ones apart."


def build_replay_request(step: Step) -> tuple[str, dict[str, Any]]:
    """Return the route and the body that repeat `step`. STEP is a placeholder for its parent's id."""
    body = dict(step.detail)
    for key, name in (("documents", "numbers"), ("rejected", "rejected_numbers")):
        if key in step.inputs:
            body[name] = _list_input_numbers(step, key)
    if step.action == Step.Action.LOOK_PAST:
        body["groups"] = step.settings["groups"]
    return f"/steps/STEP/{step.action}", body
