export const one = (selector, root = document) => root.querySelector(selector);
export const all = (selector, root = document) => [...root.querySelectorAll(selector)];

/** Calls `handle(element, event)` for events inside any element that matches, now or later. */
export function on(type, selector, handle) {
  document.addEventListener(type, (event) => {
    const element = event.target.closest?.(selector);
    if (element) handle(element, event);
  });
}

/** Calls `handle` now, and whenever part of the page has been replaced. */
export function onRender(handle) {
  handle();
  for (const type of ["htmx:afterSettle", "htmx:historyRestore"]) document.addEventListener(type, handle);
}
