// Dragging a topic to another place, or documents to a topic.
import { all, on, one } from "../events.js";
import { chosenDocuments } from "./commands.js";
import { perform } from "./editing.js";
import { ALL, isWithin, outline, setOpen, siblingsOf, topicOf, UNFILED } from "./outline.js";
import { draw } from "./rows.js";

const EDGE = 0.28; // Of a row's height. Dropping there puts a topic beside it rather than under it.
const OPENING_MILLISECONDS = 700;
let drag = null;
let hovered = { row: null, since: 0 };

function start(element, event, what) {
  drag = { ...what, seen: outline.version };
  element.dataset.dragged = "";
  event.dataTransfer.effectAllowed = "move";
  event.dataTransfer.setData("text/plain", element.textContent.trim());
}

on("dragstart", "#tree [role=treeitem]", (row, event) => start(row, event, { topic: Number(row.dataset.id), topics: outline.checked.has(Number(row.dataset.id)) ? [...outline.checked] : null }));
on("dragstart", ".placements > [draggable]", (row, event) => {
  const alone = one(":checked", row) ? undefined : [Number(row.dataset.number)];
  start(row, event, { documents: chosenDocuments(alone) });
});

/** Where the pointer would drop, and the edit that this would make. */
function landing(row, event) {
  const target = topicOf(Number(row.dataset.id));
  if (drag.documents) {
    if (target.id === ALL || target.id === drag.documents.within) return null;
    const edit = target.id === UNFILED ? { action: "unfile" } : { action: "file", topic: target.id };
    return { zone: "into", edit: { ...edit, ...drag.documents } };
  }
  if (drag.topics) {
    if (target.id === UNFILED || drag.topics.some((id) => isWithin(target, id))) return null;
    return { zone: "into", edit: { action: "move_topics", topics: drag.topics, parent: target.id === ALL ? null : target.id } };
  }
  if (target.id === UNFILED || isWithin(target, drag.topic)) return null;
  const move = (zone, parent, before) => ({ zone, edit: { action: "move", topic: drag.topic, parent, before: before?.id } });
  if (target.id === ALL) return move("into", null);
  const { top, height } = row.getBoundingClientRect();
  const depth = (event.clientY - top) / height;
  if (depth < EDGE) return move("before", target.parent, target);
  if (depth > 1 - EDGE && row.ariaExpanded !== "true") return move("after", target.parent, siblingsOf(target)[target.place]);
  return move("into", target.id);
}

function clearMarks() {
  for (const row of all("[data-drop]")) delete row.dataset.drop;
}

function hover(row, event) {
  const found = drag && landing(row, event);
  clearMarks();
  if (!found) return;
  event.preventDefault();
  row.dataset.drop = found.zone;
  if (hovered.row !== row || found.zone !== "into") hovered = { row, since: event.timeStamp };
  else if (row.ariaExpanded === "false" && event.timeStamp - hovered.since > OPENING_MILLISECONDS) {
    setOpen([Number(row.dataset.id)], true);
    draw();
  }
}

for (const type of ["dragenter", "dragover"]) on(type, "#tree [role=treeitem]", hover);
on("dragleave", "#tree", (tree, event) => tree.contains(event.relatedTarget) || clearMarks());
on("drop", "#tree [role=treeitem]", (row, event) => {
  const found = drag && landing(row, event);
  if (!found) return;
  event.preventDefault();
  if (drag.topic && found.edit.parent) setOpen([found.edit.parent], true);
  perform(found.edit, drag.seen);
  end();
});

function end() {
  drag = null;
  clearMarks();
  for (const element of all("[data-dragged]")) delete element.dataset.dragged;
}

document.addEventListener("dragend", end);
