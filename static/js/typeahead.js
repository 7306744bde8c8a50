// @ts-check
// Type-ahead: input that arrives while an earlier command is pending is buffered, then replayed in order.
// Each key therefore reaches the element that would have had the focus without latency.
import { complain } from "./notices.js";

const TEXT_FIELDS = "textarea, input:not([type=checkbox], [type=radio], [type=range], [type=file])";
const FOCUSABLE = "a[href], button, input, select, summary, textarea, [tabindex]";
const BUFFERED_KEYS = /^(.|Enter|Escape|Tab|Backspace|Delete|F2|Home|End|Page\w+|Arrow\w+)$/u;
const BUFFERED_CONTROL_KEYS = /^(Enter|Backspace|[ayz])$/i;
const HOLD_TIMEOUT_MILLISECONDS = 30_000;
const TIMED_OUT = Symbol("timed out");
const TYPING_PAUSE_MILLISECONDS = 1500;
/** @type {Record<string, [string, string]>} */
const CARET_MOVES = {
  ArrowLeft: ["left", "character"],
  ArrowRight: ["right", "character"],
  Home: ["backward", "lineboundary"],
  End: ["forward", "lineboundary"],
};

/** @type {Set<Promise<unknown>>} */
const holds = new Set();
/** @type {(() => void | Promise<void>)[]} */
let buffer = [];
let isDraining = false;
let isDispatching = false;
let previousKey = "";
let textExpectedUntil = 0;

const getFocusedElement = () => /** @type {HTMLElement} */ (document.activeElement ?? document.body);
const isHolding = () => holds.size > 0 || isDraining;
/** @param {KeyboardEvent} event */
const isCharacter = ({ key, ctrlKey, altKey, metaKey }) =>
  [...key].length === 1 && !metaKey && (!ctrlKey || altKey);

/** Return whether the current event comes from the buffer. */
export const isReplaying = () => isDispatching;

/** Declare that the next characters are text, so that they are no shortcuts even if no field has the focus. */
export function expectText() {
  textExpectedUntil = performance.now() + TYPING_PAUSE_MILLISECONDS;
}

/**
 * Buffer keys until `pending` settles. A rejection or a timeout discards them, since their target is unknown.
 * @template T
 * @param {Promise<T>} pending
 * @returns {Promise<T>} `pending` itself.
 */
export function holdKeysUntil(pending) {
  /** @type {Promise<unknown>} */
  const hold = new Promise((resolve, reject) => {
    pending.then(resolve, reject);
    setTimeout(resolve, HOLD_TIMEOUT_MILLISECONDS, TIMED_OUT);
  })
    .then((result) => result === TIMED_OUT && reportTimeout(), discardBuffer)
    .then(() => holds.delete(hold));
  holds.add(hold);
  return pending;
}

function discardBuffer() {
  if (buffer.length) expectText();
  buffer = [];
}

function reportTimeout() {
  if (buffer.length)
    complain("The server is slow to answer, so the keys that you pressed meanwhile were ignored.");
  discardBuffer();
}

/** @param {() => void | Promise<void>} replay */
async function enqueueInput(replay) {
  buffer.push(replay);
  if (isDraining) return;
  isDraining = true;
  try {
    while (buffer.length) {
      await Promise.all(holds);
      // A handler may register its hold a few microtasks after its event.
      await new Promise((resolve) => queueTask(resolve));
      if (holds.size) continue;
      isDispatching = true;
      const replayed = buffer.shift()?.();
      isDispatching = false;
      await replayed;
    }
  } finally {
    isDraining = isDispatching = false;
  }
}

/**
 * Run `callback` in a new task, without the minimum delay of nested timers.
 * @param {(event: unknown) => void} callback
 */
function queueTask(callback) {
  const { port1, port2 } = new MessageChannel();
  port1.onmessage = callback;
  port2.postMessage(null);
}

/** @param {KeyboardEvent} original */
async function replayKey(original) {
  const target = getFocusedElement();
  const { key, code, shiftKey, ctrlKey, metaKey, altKey } = original;
  const options = { key, code, shiftKey, ctrlKey, metaKey, altKey, bubbles: true, cancelable: true };
  if (target.dispatchEvent(new KeyboardEvent("keydown", options))) performDefaultAction(original, target);
  // A dialog fires `close` in the next frame.
  if (key === "Enter" || key === "Escape") await new Promise(requestAnimationFrame);
}

/**
 * Do what the browser does for a trusted key event and omits for a synthetic one.
 * @param {KeyboardEvent} event
 * @param {HTMLElement} target
 */
function performDefaultAction(event, target) {
  const { key, shiftKey } = event;
  if (key === "Enter" && (event.ctrlKey || event.metaKey)) return;
  if (key === "Escape") target.closest("dialog")?.close();
  else if (key === "Tab") moveFocus(target, shiftKey ? -1 : 1);
  else if (!target.matches(TEXT_FIELDS)) {
    if (target.matches({ Enter: "a, button, summary", " ": "button, summary, input" }[key] ?? ":not(*)"))
      target.click();
  } else if (isCharacter(event)) document.execCommand("insertText", false, key);
  else if (key === "Enter" && target instanceof HTMLInputElement) submitImplicitly(target.form);
  else if (key in CARET_MOVES) getSelection()?.modify(shiftKey ? "extend" : "move", ...CARET_MOVES[key]);
  else {
    const command = {
      Enter: "insertLineBreak",
      Backspace: "delete",
      Delete: "forwardDelete",
      a: "selectAll",
    }[key];
    if (command) document.execCommand(command);
  }
}

/** @param {HTMLFormElement | null} form */
function submitImplicitly(form) {
  const button = [...(form?.elements ?? [])].find((control) =>
    control.matches("button:not([type]), [type=submit]"),
  );
  if (button instanceof HTMLElement) button.click();
  else form?.requestSubmit();
}

/**
 * @param {HTMLElement} origin
 * @param {number} offset 1 for the next element in tab order, -1 for the previous one.
 */
function moveFocus(origin, offset) {
  const candidates = /** @type {HTMLElement[]} */ ([...document.querySelectorAll(FOCUSABLE)]).filter(
    (element) =>
      element === origin ||
      (element.tabIndex >= 0 && !element.matches(":disabled") && element.checkVisibility()),
  );
  const next = candidates[candidates.indexOf(origin) + offset];
  next?.focus();
  if (next instanceof HTMLInputElement) next.select();
}

/** @param {Event} event */
function cancelEvent(event) {
  event.preventDefault();
  event.stopImmediatePropagation();
}

/**
 * Cancel text whose field never opened or was removed, which would otherwise reach the shortcut handlers.
 * @param {KeyboardEvent} event
 */
function guardText(event) {
  const isText = isCharacter(event) || event.key === "Backspace" || event.key === "Delete";
  const isExpected = performance.now() < textExpectedUntil;
  if (getFocusedElement().matches(TEXT_FIELDS)) {
    if (isText) textExpectedUntil = Number.POSITIVE_INFINITY;
    else if (["Enter", "Escape", "Tab"].includes(event.key)) textExpectedUntil = 0;
    return;
  }
  textExpectedUntil = 0;
  if (!isExpected || !document.querySelector("[data-key]")) return;
  if (isText || event.key === "Enter" || event.key === "Escape") cancelEvent(event);
  if (!isText) return;
  expectText();
  complain(
    "There is no field open for what you are typing, so it was ignored. Press Esc to use the shortcuts again.",
  );
}

/** @param {KeyboardEvent} event */
function interceptKey(event) {
  if (event.isComposing || !BUFFERED_KEYS.test(event.key)) return;
  if (isDispatching) return guardText(event);
  const isRepeat = event.repeat || (event.key === "Enter" && previousKey === "Enter" && !buffer.length);
  const isBrowserShortcut =
    !isCharacter(event) &&
    (event.altKey || ((event.ctrlKey || event.metaKey) && !BUFFERED_CONTROL_KEYS.test(event.key)));
  previousKey = event.key;
  if (isBrowserShortcut) return;
  if (!isHolding()) return guardText(event);
  cancelEvent(event);
  if (!isRepeat) enqueueInput(() => replayKey(event));
}

/**
 * A click waits behind buffered keys, because it would move the focus away from their field.
 * @param {MouseEvent} event
 */
function interceptClick(event) {
  const { target } = event;
  if (!event.isTrusted || isDispatching || !event.detail) return;
  if (!buffer.length) {
    textExpectedUntil = 0;
    // Text for a field that was clicked does not depend on any pending command.
    if (target instanceof Element && target.matches(TEXT_FIELDS)) holds.clear();
    return;
  }
  cancelEvent(event);
  if (event.type !== "click" || event.detail > 1 || !(target instanceof HTMLElement)) return;
  enqueueInput(() => {
    textExpectedUntil = 0;
    if (!target.isConnected) return expectText();
    /** @type {HTMLElement | null} */ (target.closest(FOCUSABLE))?.focus();
    target.click();
  });
}

addEventListener("keydown", interceptKey, true);
addEventListener("mousedown", interceptClick, true);
addEventListener("click", interceptClick, true);
addEventListener("paste", (event) => {
  if (!isHolding()) return;
  const text = event.clipboardData?.getData("text/plain");
  cancelEvent(event);
  enqueueInput(() => void document.execCommand("insertText", false, text));
});

// Polling and live updates are not the user's commands, so only clicks and submissions hold keys.
document.addEventListener("htmx:beforeSend", (event) => {
  const { xhr, requestConfig } = /** @type {CustomEvent} */ (event).detail;
  if (!["click", "submit"].includes(requestConfig.triggeringEvent?.type)) return;
  holdKeysUntil(
    new Promise((resolve, reject) => {
      xhr.addEventListener("abort", resolve);
      xhr.addEventListener("loadend", () => (xhr.status && xhr.status < 400 ? resolve : reject)(null));
    }),
  );
});
