// Tags, notes and read marks: sending changes, and offering to undo them.
import { closeMenus } from "../controls.js";
import { beginSubmission } from "../drafts/index.js";
import { runOnce } from "../duplicates.js";
import { all, on, one, onRender } from "../events.js";
import { getSelectedNumbers } from "../selection.js";
import { holdKeysUntil } from "../typeahead.js";
import { forget, remember } from "./undo.js";

const READ_AFTER_MILLISECONDS = 2000;
const getListQuery = () => one("[data-list-query]")?.dataset.listQuery ?? location.search;
let reading = null;
let sending = Promise.resolve();

/** Changes go one at a time, in order. Resolves to whether this one was made. */
function send(values) {
  const url = one("[data-mark]").dataset.mark + (values.number?.length ? "" : getListQuery());
  const csrfmiddlewaretoken = one("main [name=csrfmiddlewaretoken]").value;
  const sendRequest = async () => {
    const source = document.body.appendChild(document.createElement("i"));
    let made = false;
    source.addEventListener("marks:changed", () => (made = true));
    await htmx.ajax("POST", url, { source, swap: "none", values: { ...values, csrfmiddlewaretoken } }).catch(() => {});
    source.remove();
    return made;
  };
  return runOnce(JSON.stringify([url, values]), () => (sending = sending.then(sendRequest)));
}

function leave(control) {
  if (control.closest(".menu")) closeMenus();
  if (control.closest(".menu, form")) (one("#panel .panel-body[tabindex]") ?? one("main")).focus({ preventScroll: true });
}

async function submitMarks(form, submitter) {
  const values = Object.fromEntries(new FormData(form, submitter));
  const finishSubmission = beginSubmission(form);
  if (!(await send({ ...values, number: form.dataset.number ?? getSelectedNumbers() }))) return;
  finishSubmission();
  const field = one("[name=name], [name=text]", form);
  if (field.value !== values[field.name]) return;
  field.value = field.defaultValue;
  if (form.matches(".marking .note-form, .noted form")) form.hidden = true;
  if (form.isConnected) leave(form);
}

on("submit", "[data-marks]", (form, event) => {
  event.preventDefault();
  holdKeysUntil(submitMarks(form, event.submitter));
});

on("click", "button[data-do]", (button) => {
  if (!one("[data-mark]")) return;
  const { key, ...values } = button.dataset;
  if (button.id === "read-mark") clearTimeout(reading?.timer);
  if (values.do === "erase" || values.do === "undo") send(values);
  else send({ number: getSelectedNumbers(), ...values });
  if (button.closest(".menu")) leave(button);
});

function writeNote(form) {
  form.hidden = false;
  form.elements.text.focus();
}

on("click", "[data-write-note]", () => writeNote(one(".marking > .note-form")));
on("click", "[data-edit-note]", (button) => writeNote(one("form", button.closest(".noted"))));
on("reset", ".noted form", (form) => {
  form.hidden = true;
  leave(form);
});
on("click", ".panel-tools [data-key=t]", (summary) => {
  holdKeysUntil(new Promise((resolve) => setTimeout(resolve)).then(() => one("[name=name]", summary.parentNode).focus()));
});
on("keydown", ".note-form textarea", (field, { key, ctrlKey, metaKey }) => {
  if (key === "Enter" && (ctrlKey || metaKey)) field.form.requestSubmit(one("[value=note]", field.form));
  if (key === "Escape" && field.closest(".noted") && field.value === field.defaultValue) field.form.reset();
});

// Naming a tag that exists means that tag. A personal one wins, so nothing is shared by accident.
on("input", "[data-marks] [name=name]", ({ form, value }) => {
  const known = all("#tag-names option").filter((option) => option.value.toLowerCase() === value.trim().toLowerCase());
  const box = form.elements.shared;
  if (box && !box.dataset.chosen) box.checked = known.length > 0 && known.every((option) => "shared" in option.dataset);
});
on("change", "[data-marks] [name=shared]", (box) => (box.dataset.chosen = "yes"));

document.addEventListener("marks:changed", ({ detail: { summary, change, undone } }) => {
  if (undone) forget(undone);
  if (!summary) return;
  const notice = Object.assign(document.createElement("p"), { className: "notice", textContent: `${summary}.` });
  if (change) {
    remember(() => send({ do: "undo", change }), change);
    const button = Object.assign(document.createElement("button"), { className: "link", textContent: "Undo" });
    Object.assign(button.dataset, { do: "undo", change });
    notice.append(button);
  }
  one("#notices").replaceChildren(notice);
});

// The notes shown above a list are those of the list that the URL names.
document.addEventListener("htmx:configRequest", ({ detail }) => {
  if (detail.elt.id === "marks-refresher") detail.path += getListQuery();
});

/** A document counts as read once it has been open for a moment, so skimming past leaves no mark. */
function watchReading() {
  const opened = one("[name=opened][data-unread]");
  if (opened === reading?.opened) return;
  clearTimeout(reading?.timer);
  const mark = () => opened.isConnected && send({ do: "opened", number: opened.value });
  reading = opened && { opened, timer: setTimeout(mark, READ_AFTER_MILLISECONDS) };
}

onRender(watchReading);
