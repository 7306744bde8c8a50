// The editor's keys. They are caught on the way down, before the keys that all pages share.
import { one } from "../events.js";
import { expectText, holdKeysUntil } from "../typeahead.js";
import { noteTyping } from "./describing.js";
import { inTurn, report, revert, send, show, tell } from "./editing.js";
import { findSelectionKeyHandler } from "./multiselect.js";
import { ALL, arrange, outline, setOpen, siblingsOf, topicOf } from "./outline.js";
import { pane, paneReady } from "./pane.js";
import { draw, placeOfSelected, rowsInView } from "./rows.js";
import { followPane, select } from "./selection.js";
import { may } from "./server.js";

const TYPING = "textarea, select, input:not([type=checkbox])";
const FIELDS = { enter: "#topic-name", f2: "#topic-name", d: "#scope-note" };
const SHORTCUTS = ["r", "j", "n", "m", "g", "s", "f", "delete"];
const DIALOG_SHORTCUTS = ["n", "m", "g", "f"];

function goTo(place) {
  const row = outline.rows[Math.max(0, Math.min(place, outline.rows.length - 1))];
  if (row && row.topic.id !== outline.selected) select(row.topic.id);
}

function setOpenAndDraw(id, open) {
  setOpen([id], open);
  draw();
}

function travel(key) {
  const at = placeOfSelected();
  const { topic, open } = outline.rows[at] ?? { topic: topicOf(ALL) };
  const branches = topic?.id > 0 && topic.children.length > 0;
  return {
    ArrowDown: () => goTo(at + 1),
    ArrowUp: () => goTo(at - 1),
    PageDown: () => goTo(at + rowsInView()),
    PageUp: () => goTo(at - rowsInView()),
    Home: () => goTo(0),
    End: () => goTo(Infinity),
    ArrowRight: () => branches && (open ? goTo(at + 1) : setOpenAndDraw(topic.id, true)),
    ArrowLeft: () => (branches && open ? setOpenAndDraw(topic.id, false) : topic.parent && select(topic.parent)),
  }[key];
}

/** The new parent and the sibling to precede, if the topic can go that way. */
function shifted(topic, key) {
  const [siblings, at, parent] = [siblingsOf(topic), topic.place - 1, topicOf(topic.parent)];
  if (key === "ArrowUp") return at > 0 && [topic.parent, siblings[at - 1]];
  if (key === "ArrowDown") return at < siblings.length - 1 && [topic.parent, siblings[at + 2]];
  if (key === "ArrowRight") return at > 0 && [siblings[at - 1].id];
  return parent && [parent.parent, siblingsOf(parent)[parent.place]];
}

function shift(key) {
  const id = outline.selected;
  inTurn(async () => {
    const place = id > 0 && topicOf(id) && shifted(topicOf(id), key);
    if (place) await show(await send({ action: "move", topic: id, parent: place[0], before: place[1]?.id }, outline.version));
  }).catch(report);
}

/** Waits for earlier keys to have their effect, or it might act on the topic shown before. */
function inPane(act) {
  const run = () => {
    // The pane still shows the previous topic if the request for the selected one failed.
    if (Number(pane()?.dataset.selected || ALL) === outline.selected) act();
    else expectText();
  };
  holdKeysUntil(inTurn(paneReady).then(run));
}

function pressShortcut(key) {
  if (key === "delete" && one("[data-has-selection]")) return tell("Untick the documents to retire the topic, or use their own buttons");
  one(`.pane [data-shortcut=${key}]`)?.click();
  if (DIALOG_SHORTCUTS.includes(key) && !one("dialog[open]")) expectText();
}

export function focusField(selector) {
  const field = one(selector);
  if (!field) expectText();
  field?.focus();
  if (field?.matches("input")) field.select();
}

function whileTyping({ key, target, ctrlKey, metaKey }) {
  const form = target.closest(".description");
  if (form && key === "Enter" && (ctrlKey || metaKey)) return () => form.requestSubmit();
  if (form && key === "Escape") return () => leaveField(target);
  if (target.id !== "search") return null;
  if (key === "Escape") return leaveSearch;
  if (key !== "Enter" && key !== "ArrowDown") return null;
  return () => {
    one("#tree").focus();
    goTo(outline.rows.findIndex((row) => row.topic.id > 0 && !row.context));
  };
}

/** A half-typed name is given up. Longer text is kept. */
function leaveField(field) {
  if (field.id === "topic-name") field.value = field.defaultValue;
  field.form.classList.remove("naming", "noting");
  noteTyping(field.form);
  draw();
  one("#tree").focus();
}

function leaveSearch() {
  one("#search").value = outline.filter = "";
  arrange();
  followPane();
  one("#tree").focus();
}

function responseTo(event) {
  const { target, shiftKey } = event;
  const [key, inTree] = [event.key.toLowerCase(), target.id === "tree"];
  if (target.matches(TYPING)) return whileTyping(event);
  if (event.ctrlKey || event.metaKey) {
    const name = { z: shiftKey ? "redo" : "undo", y: "redo" }[key];
    return name && may() === "edit" && (() => revert(name));
  }
  const handleSelectionKey = findSelectionKeyHandler(event);
  if (handleSelectionKey) return handleSelectionKey;
  if (inTree && shiftKey && key.startsWith("arrow")) return may() && (() => shift(event.key));
  if (inTree && travel(event.key)) return travel(event.key);
  if (inTree && key === "escape") return leaveSearch;
  if (event.repeat || (key.length === 1 && !one("[data-letter-keys]").checked)) return null;
  if (key in FIELDS && (inTree || key !== "enter")) return () => inPane(() => focusField(FIELDS[key]));
  return SHORTCUTS.includes(key) && (() => inPane(() => pressShortcut(key)));
}

document.addEventListener("keydown", (event) => {
  if (!one("#tree") || one("dialog[open]") || event.altKey || event.isComposing) return;
  const respond = responseTo(event);
  if (!respond) return;
  event.preventDefault();
  event.stopPropagation();
  respond();
}, true);
