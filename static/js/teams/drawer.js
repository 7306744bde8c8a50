// The drawer that holds comments, activity and share links, and lists that refresh without disturbing anyone.
import { on, one } from "../events.js";

const lastAnswers = new Map();
const isLive = (detail) => detail.requestConfig?.triggeringEvent?.type.startsWith("live:");

document.addEventListener("htmx:afterSettle", ({ target }) => {
  const drawer = one("#drawer");
  if (target.id !== "drawer-body" || !target.childElementCount) return;
  if (!drawer.open) drawer.showModal();
  (one("textarea, [data-copies]", drawer) ?? one(".close", drawer)).focus();
});

on("click", "#drawer", (drawer, event) => {
  if (event.target === drawer && event.clientX < drawer.getBoundingClientRect().left) drawer.close();
});

// Emptied, so that a closed drawer fetches nothing and marks nothing as read.
document.addEventListener(
  "close",
  ({ target }) => {
    if (target.id !== "drawer" || target.open) return;
    htmx.swap("#drawer-body", "", { swapStyle: "innerHTML" });
  },
  true,
);

on("keydown", "[data-keeps-draft] textarea", (field, event) => {
  if (event.key === "Enter" && (event.ctrlKey || event.metaKey)) field.form.requestSubmit();
});

document.addEventListener("htmx:beforeSwap", (event) => {
  const { detail } = event;
  if (!detail.target.matches("[data-steady]") || !detail.shouldSwap) return;
  // Drawing the same list again would only drop the reader's selection.
  const { path } = detail.requestConfig;
  if (isLive(detail) && detail.target.dataset.steady && lastAnswers.get(path) === detail.serverResponse) {
    detail.shouldSwap = false;
  }
  lastAnswers.set(path, detail.serverResponse);
});
on("htmx:afterSwap", "[data-steady]", (list) => (list.dataset.steady = "fetched"));

document.addEventListener("htmx:afterRequest", ({ detail }) => {
  const { elt, parameters } = detail.requestConfig ?? {};
  if (!elt || isLive(detail)) return;
  // The page's own notices would be behind the drawer.
  const problem = one("#drawer > .problem");
  if (problem) {
    problem.hidden = detail.successful || !elt.closest("#drawer");
    problem.textContent = problem.hidden ? "" : (one("[data-problem]")?.textContent ?? "The server cannot be reached.");
  }
  if (!detail.successful) return;
  if (elt.matches("[data-closes-drawer]")) one("#drawer").close();
  if (elt.matches("[data-keeps-draft]") && elt.elements.text.value === parameters.text.replaceAll("\r", "")) {
    elt.reset();
  }
});
