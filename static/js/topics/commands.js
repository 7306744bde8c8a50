// The pane's buttons and forms.
import { beginSubmission, discardDraft, switchScope } from "../drafts/index.js";
import { all, on, one } from "../events.js";
import { getSelectedNumbers } from "../selection.js";
import { editFrom, explain, forget, noteTyping } from "./describing.js";
import { confirmed, inTurn, perform, report, send, show } from "./editing.js";
import { isWithin, outline, topicOf } from "./outline.js";
import { fetchPane, pane } from "./pane.js";
import { pick } from "./picker.js";
import { draw } from "./rows.js";
import { open } from "./selection.js";
import { Refusal } from "./server.js";

const CONFLICT = 409;

/** The part of an edit that says which documents. */
export function chosenDocuments(documents) {
  const { within, query } = one(".document-list").dataset;
  const every = !documents && one("#tick-every")?.checked;
  return { within: Number(within), ...(every ? { query } : { documents: documents ?? getSelectedNumbers() }) };
}

/** Asks for the name or the topic that the button's edit lacks. False if none is given. */
async function complete(edit, { ask: question, pick: field }) {
  if (!field) {
    one("#naming-heading").textContent = question;
    switchScope(one("#naming form"), `${location.pathname}#naming`);
    if (!(await confirmed(one("#naming")))) {
      discardDraft(one("#naming form"));
      return false;
    }
    edit.label = one("#naming input").value;
    return true;
  }
  const current = topicOf(outline.selected);
  const upwards = field === "parent" || field === "extra_parents";
  const allows = (topic) => (upwards ? !isWithin(topic, current.id) && topic.id !== current.parent : field === "topic" || topic !== current);
  const id = await pick(question, { allows, near: current.parent ?? null, top: field === "parent" && current.parent !== null });
  edit[field] = Array.isArray(edit[field]) ? [...edit[field], id] : id;
  return id !== undefined;
}

on("click", ".pane [data-edit]", async (button) => {
  const edit = JSON.parse(button.dataset.edit);
  const seen = pane().dataset.version;
  if ("ticked" in button.dataset) {
    if (!getSelectedNumbers().length) return;
    Object.assign(edit, chosenDocuments());
  }
  button.closest("details")?.removeAttribute("open");
  one("#tree").focus({ preventScroll: true });
  const form = button.dataset.ask && !button.dataset.pick ? one("#naming form") : null;
  if (!button.dataset.ask || (await complete(edit, button.dataset))) perform(edit, seen, undefined, form);
});

on("submit", "[data-accepts]", (form, event) => {
  event.preventDefault();
  const edit = { action: form.dataset.accepts, errand: Number(form.dataset.errand) };
  edit.parts = all("[name=parts]:checked", form).map((box) => Number(box.value));
  if (edit.action === "split") edit.labels = { ...all("[name=label]", form).map((field) => field.value) };
  perform(edit, pane().dataset.version, form.dataset.then, form);
});

async function save(form) {
  if (!form.matches(".dirty")) return;
  const { address } = pane().dataset;
  const finishSubmission = beginSubmission(form);
  try {
    const outcome = await send(editFrom(form), form.dataset.version);
    if (outcome) {
      finishSubmission();
      forget(form);
    }
    await show(outcome);
  } catch (error) {
    if (!(error instanceof Refusal)) throw error;
    const present = error.status === CONFLICT && (await fetchPane(address));
    explain(form, error.message, present && one(`#${form.getAttribute("id")}[data-topic="${form.dataset.topic}"]`, present));
    if (!form.isConnected) report(error);
  }
}

on("submit", ".description", (form, event) => {
  event.preventDefault();
  if (form.matches("#description")) one("#tree").focus({ preventScroll: true });
  form.classList.remove("naming", "noting");
  inTurn(() => save(form)).catch(report);
});
on("input", ".description", (form) => {
  noteTyping(form);
  draw();
});
on("reset", ".description", (form) => {
  forget(form);
  one("#tree").focus({ preventScroll: true });
  open(pane().dataset.address);
});
on("focusin", "#topic-name", (name) => name.form.classList.add("naming"));
on("focusin", "#scope-note", (note) => note.form.classList.add("noting"));
on("click", "[data-fills]", (suggestion) => {
  const field = document.getElementById(suggestion.dataset.fills);
  field.value = suggestion.textContent;
  field.focus();
  noteTyping(field.form);
});

// Links and forms marked so replace only the pane. They are caught on the way down, before htmx sees them.
document.addEventListener("click", (event) => {
  const link = event.target.closest?.(".pane [data-in-pane] a");
  if (!link || event.ctrlKey || event.metaKey || event.shiftKey) return;
  event.preventDefault();
  event.stopPropagation();
  open(link.href, "pushState");
}, true);
document.addEventListener("submit", (event) => {
  if (!event.target.matches(".pane [data-in-pane]")) return;
  event.preventDefault();
  event.stopPropagation();
  open(`${event.target.action}?${new URLSearchParams(new FormData(event.target))}`, "pushState");
}, true);
