// A decided row goes at once, and undo brings it back at once. The server hears of each in turn.
import { on, one } from "../events.js";
import { visit } from "../navigation.js";
import { clearSelection, getSelectionKey } from "../selection.js";
import { inTurn } from "../topics/editing.js";
import { isReplaying } from "../typeahead.js";
import { current, goTo, inView, keepPlace, rows } from "./place.js";

const STALE = 409;
let decisions = [];
let unanswered = 0;
let previousNumbers = [];

const lastOnThisPage = () => decisions.findLast(({ row }) => row.isConnected);
const forget = (decision) => (decisions = decisions.filter((each) => each !== decision && each.row.isConnected));

function show(row, shown) {
  const count = one("[data-acceptable]");
  if (count && row.hidden === shown && row.matches("[data-counted]") && row.isConnected) {
    count.dataset.acceptable -= shown ? -1 : 1;
    count.textContent = Number(count.dataset.acceptable).toLocaleString("en");
  }
  row.hidden = !shown;
}

/** Resolves to the answer's status. */
async function post(url, fields) {
  let status = 0;
  const sender = document.body.appendChild(document.createElement("span"));
  sender.addEventListener("htmx:afterRequest", ({ detail }) => (status = detail.xhr.status));
  const values = { ...fields, csrfmiddlewaretoken: one("[name=csrfmiddlewaretoken]").value };
  await htmx.ajax("POST", url, { source: sender, values, swap: "none" }).catch(() => {});
  sender.remove();
  return status;
}

async function tell(row, work) {
  unanswered += 1;
  await inTurn(work);
  unanswered -= 1;
  if (unanswered || !row.isConnected || rows().length) return;
  keepPlace();
  visit(location.href);
}

function decide(button, row) {
  const shown = rows();
  const decision = { row };
  decisions.push(decision);
  show(row, false);
  clearSelection(getSelectionKey(), [Number(row.dataset.number)]);
  goTo(shown[shown.indexOf(row) + 1] ?? shown.at(-2));
  tell(row, async () => {
    const status = await post(button.form.action, { choice: button.value });
    if (status === 200) decision.version = one("#last-decision button")?.value;
    else forget(decision);
    if (status !== 200 && status !== STALE) show(row, true);
  });
}

function undo(decision) {
  const url = one("[data-undo]").dataset.undo;
  forget(decision);
  show(decision.row, true);
  goTo(decision.row);
  tell(decision.row, async () => {
    if (decision.version && (await post(url, { version: decision.version })) !== 200) show(decision.row, false);
  });
}

document.addEventListener("htmx:beforeSwap", ({ detail }) => {
  if (detail.target === document.body) previousNumbers = rows().map((row) => row.dataset.number);
});

// No key decides a row that is out of sight, that arrived after the key, or whose page is about to be replaced.
on("click", ".arrival button[name=choice]", (button, event) => {
  const row = button.closest(".arrival");
  event.preventDefault();
  if (row.hidden || one("#triage.htmx-request, #last-decision .htmx-request")) return;
  if (isReplaying() && !previousNumbers.includes(row.dataset.number)) return;
  if (inView(row)) decide(button, row);
  else goTo(current());
});

on("click", "[data-undo], #last-decision button", (button, event) => {
  if (lastOnThisPage()) {
    event.preventDefault();
    undo(lastOnThisPage());
  } else if (button.dataset.undo) inTurn(() => one("#last-decision button")?.click());
});

on("htmx:beforeOnLoad", "#triage", (form, { detail }) => {
  if (detail.elt === form && detail.xhr.status < 300) clearSelection(getSelectionKey());
});
