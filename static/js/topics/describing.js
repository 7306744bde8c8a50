// The forms in which a topic is described.
import { hasDraft as hasStoredDraft, saveDraft } from "../drafts/index.js";
import { all, one } from "../events.js";
import { Refusal, treeAddress } from "./server.js";

function isChanged(field) {
  if (field.matches("select")) return !field.selectedOptions[0].defaultSelected;
  return field.value.trim() !== field.defaultValue.trim();
}

const changedFields = (form) => all("[name]", form).filter(isChanged);

export const hasDraft = (topic) => ["description", "details"].some((id) => hasStoredDraft(`${treeAddress()}/topics/${topic}#${id}`));

export function noteTyping(form) {
  if (!form.classList.toggle("dirty", changedFields(form).length > 0)) forget(form);
  saveDraft(form);
}

export function forget(form) {
  form.classList.remove("dirty");
  one(".saving .problem", form).hidden = true;
}

export function markDirtyForms(pane) {
  for (const form of all(".description", pane)) form.classList.toggle("dirty", changedFields(form).length > 0);
}

/** An edit that names only what was changed, so that it cannot overwrite a colleague's other work. */
export function editFrom(form) {
  const edit = { action: "describe", topic: Number(form.dataset.topic) };
  for (const { name, value } of changedFields(form)) {
    const [kind, tag] = name.split(".");
    if (kind === "notation") edit.notation = value;
    else if (kind.startsWith("match_")) edit.matches = matchesIn(form);
    else if (tag !== undefined) {
      const language = tag === "*" ? form.elements.language.value.trim() : tag;
      if (tag === "*" && !language) throw new Refusal("Give the new language’s code, such as de or fr.");
      edit[kind] = { ...edit[kind], [language]: kind === "alt_labels" ? value.split("\n") : value };
    }
  }
  return edit;
}

function matchesIn(form) {
  const filled = all("[name=match_uri]", form).filter((field) => field.value.trim());
  return filled.map((field) => [field.previousElementSibling.value, field.value]);
}

/** Explains a refusal. Given the form as it now is, shows the colleague's text and lets the next save replace it. */
export function explain(form, message, present) {
  const lines = [message];
  if (present) {
    for (const field of changedFields(form)) {
      const theirs = present.elements[field.name]?.defaultValue;
      if (theirs !== undefined && theirs !== field.defaultValue) lines.push(`It now reads: “${theirs}”`);
    }
    lines.push("Your text is kept. Save again to use it instead, or discard it.");
    form.dataset.version = present.dataset.version;
    saveDraft(form);
  }
  Object.assign(one(".saving .problem", form), { textContent: lines.join("\n"), hidden: false });
}
