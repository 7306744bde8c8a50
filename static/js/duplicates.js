// @ts-check
// A double click, or a repeated submission whose first request is still pending, has one effect.
const COMMAND_BUTTONS =
  "form button:not([type]), [type=submit], [hx-post]:not(form), [data-do], [data-edit], [data-revert]";
const NAVIGATION_TIMEOUT_MILLISECONDS = 10_000;

/** @type {Map<string, Promise<unknown>>} */
const pendingByKey = new Map();
/** @type {WeakMap<Element, string>} */
const pendingPayloads = new WeakMap();
let wasCommandClicked = false;

/**
 * Call `action` unless a call with the same `key` is pending, and return the result of whichever call runs.
 * @template T
 * @param {string} key
 * @param {() => Promise<T>} action
 * @returns {Promise<T>}
 */
export function runOnce(key, action) {
  if (!pendingByKey.has(key)) {
    pendingByKey.set(
      key,
      action().finally(() => pendingByKey.delete(key)),
    );
  }
  return /** @type {Promise<T>} */ (pendingByKey.get(key));
}

/**
 * Cancel the second click wherever it lands: the response to the first may have put another control there.
 * @param {MouseEvent} event
 */
function cancelSecondClick(event) {
  if (event.detail === 1) {
    wasCommandClicked = event.target instanceof Element && event.target.closest(COMMAND_BUTTONS) !== null;
  } else if (event.detail > 1 && wasCommandClicked) {
    event.preventDefault();
    event.stopImmediatePropagation();
  }
}

/**
 * @param {Element} source A form or a button.
 * @param {Event | undefined} trigger
 */
function serializePayload(source, trigger) {
  const form = source.closest("form");
  const submitter = trigger instanceof SubmitEvent && trigger.target === form ? trigger.submitter : null;
  const entries = form ? [...new FormData(form, submitter)] : [];
  return JSON.stringify(
    entries.map(([name, value]) => [name, value instanceof File ? [value.name, value.size] : value]),
  );
}

addEventListener("mousedown", cancelSecondClick, true);
addEventListener("click", cancelSecondClick, true);

// htmx would queue the repeat and send it after the first response.
document.addEventListener("htmx:confirm", (event) => {
  const { elt, verb, triggeringEvent } = /** @type {CustomEvent} */ (event).detail;
  if (verb === "post" && pendingPayloads.get(elt) === serializePayload(elt, triggeringEvent))
    event.preventDefault();
});
document.addEventListener("htmx:beforeRequest", (event) => {
  const { elt, verb, triggeringEvent } = /** @type {CustomEvent} */ (event).detail.requestConfig;
  if (verb !== "post") return;
  const payload = serializePayload(elt, triggeringEvent);
  pendingPayloads.set(elt, payload);
  /** @type {CustomEvent} */ (event).detail.xhr.addEventListener("loadend", () => {
    if (pendingPayloads.get(elt) === payload) pendingPayloads.delete(elt);
  });
});

// The browser reports no end of a native submission, so its payload expires instead.
addEventListener("submit", (event) => {
  const form = /** @type {HTMLFormElement} */ (event.target);
  if (event.defaultPrevented || form.getAttribute("method") !== "post") return;
  const payload = serializePayload(form, event);
  if (pendingPayloads.get(form) === payload) return event.preventDefault();
  pendingPayloads.set(form, payload);
  setTimeout(() => pendingPayloads.delete(form), NAVIGATION_TIMEOUT_MILLISECONDS);
});
