// @ts-check
// Which forms and fields have drafts, and how they are identified across renderings.

/** @typedef {HTMLInputElement | HTMLTextAreaElement | HTMLSelectElement} Field */

const TEXT_FIELDS =
  ":is(textarea, input:not([type]), [type=text], [type=email], [type=url]):not([readonly], :disabled)";
const SAVING_FORMS =
  "[method=post]:not([hx-boost=false]), [hx-post], [hx-boost=false]:not([method]), [data-draft-scope]";
const SECRET_FIELDS = "[type=password], [autocomplete$=password], [autocomplete=one-time-code]";

/**
 * Return whether `form` saves what is typed in it. Searches do not, and a form with a secret is never stored.
 * @param {HTMLFormElement} form
 */
export const isDraftable = (form) =>
  form.matches(SAVING_FORMS) &&
  !form.matches("[role=search], [data-submit-on-change]") &&
  !form.querySelector(SECRET_FIELDS);

/**
 * Return the identifier of what `form` edits: its `data-draft-scope`, which defaults to its URL and id.
 * @param {HTMLFormElement} form
 */
export function getScope(form) {
  const url =
    form.dataset.then ?? form.getAttribute("hx-post") ?? form.getAttribute("action") ?? location.pathname;
  form.dataset.draftScope ??= `${url}#${form.getAttribute("id") ?? ""}`;
  return form.dataset.draftScope;
}

/** @param {Field} field */
export const isTextField = (field) => field.matches(TEXT_FIELDS);

/**
 * @param {Field} field
 * @returns {field is HTMLInputElement}
 */
const isCheckbox = (field) => field.type === "checkbox";

/** @param {Field} field */
export const getValue = (field) => (isCheckbox(field) ? String(field.checked) : field.value);

/** @param {Field} field */
export function getDefaultValue(field) {
  if (field instanceof HTMLSelectElement) {
    return ([...field.options].find((option) => option.defaultSelected) ?? field.options[0])?.value ?? "";
  }
  return field.type === "checkbox" ? String(field.hasAttribute("checked")) : field.defaultValue;
}

/**
 * @param {Field} field
 * @param {string} value
 */
export function setValue(field, value) {
  if (isCheckbox(field)) field.checked = value === "true";
  else field.value = value;
}

/** @param {Field} field */
export const isModified = (field) => getValue(field).trim() !== getDefaultValue(field).trim();

/** @param {Field} field */
export const getLabel = (field) =>
  field.ariaLabel ?? field.labels?.[0]?.firstChild?.textContent?.trim() ?? field.name;

/**
 * Return the fields of `form` by key. Fields that share a name are distinguished by their default values, so a
 * draft follows its row when rows are added or reordered. Choices are included where they qualify a textarea.
 * @param {HTMLFormElement} form
 * @returns {Map<string, Field>}
 */
export function getFields(form) {
  const selector = form.querySelector("textarea")
    ? `${TEXT_FIELDS}, select:not([multiple]), [type=checkbox]`
    : TEXT_FIELDS;
  const fields = /** @type {Field[]} */ ([...form.querySelectorAll(selector)]);
  const fieldsByKey = new Map();
  for (const [name, group] of Map.groupBy(fields, (field) => field.name || field.id)) {
    for (const field of group) {
      let key =
        group.length > 1
          ? `${name}=${field.type === "checkbox" ? field.value : getDefaultValue(field)}`
          : name;
      while (fieldsByKey.has(key)) key += "+";
      fieldsByKey.set(key, field);
    }
  }
  return fieldsByKey;
}

/** @param {HTMLFormElement} form */
export const getHiddenFields = (form) =>
  /** @type {HTMLInputElement[]} */ ([
    ...form.querySelectorAll("[type=hidden]:not([name=csrfmiddlewaretoken])"),
  ]);

/**
 * Return the forms on the page that edit `scope`.
 * @param {string} scope
 */
export const findForms = (scope) => [...document.forms].filter((form) => form.dataset.draftScope === scope);
