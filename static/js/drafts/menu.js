// @ts-check
// The "Unsaved text" menu. It is the way to a draft whose form is on another page or no longer exists.
import { findForms, getFields } from "./fields.js";
import { listScopes, readDraft } from "./storage.js";

/**
 * Return whether the user is typing `draft` on this page, in which case it needs no reminder.
 * @param {string} scope
 * @param {import("./storage.js").Draft} draft
 */
function isBeingTyped(scope, draft) {
  return findForms(scope).some((form) => {
    const fields = getFields(form);
    return !form.querySelector(".restored") && Object.keys(draft.fields).every((key) => fields.has(key));
  });
}

/**
 * @param {string} scope
 * @param {import("./storage.js").Draft} draft
 */
function createItem(scope, draft) {
  const item = document.createElement("li");
  const header = Object.assign(document.createElement("p"), { className: "row tight" });
  const link = Object.assign(document.createElement("a"), {
    href: draft.url,
    textContent: draft.title,
    className: "grow",
    dir: "auto",
  });
  const button = Object.assign(document.createElement("button"), {
    type: "button",
    textContent: "Discard",
    className: "link",
  });
  button.dataset.discardsDraft = scope;
  header.append(link, button);
  item.append(header);
  for (const { label, value } of Object.values(draft.fields).filter((field) => field.isText)) {
    item.append(
      Object.assign(document.createElement("p"), { textContent: label, className: "help" }),
      Object.assign(document.createElement("blockquote"), { textContent: value || "(emptied)", dir: "auto" }),
    );
  }
  return item;
}

export function renderMenu() {
  const menu = document.getElementById("drafts");
  if (!menu) return;
  const entries = listScopes()
    .flatMap((scope) => {
      const draft = readDraft(scope);
      return draft && !isBeingTyped(scope, draft) ? [{ scope, draft }] : [];
    })
    .sort((first, second) => second.draft.savedAt - first.draft.savedAt);
  const items = entries.map(({ scope, draft }) => createItem(scope, draft));
  const list = /** @type {HTMLElement} */ (menu.querySelector("ul"));
  menu.hidden = !items.length;
  /** @type {HTMLElement} */ (menu.querySelector(".tally")).textContent = String(items.length);
  // Replacing identical items would clear the selection of someone who is copying from them.
  if (list.textContent === items.map((item) => item.textContent).join("")) return;
  list.replaceChildren(...items);
  htmx.process(list);
}
