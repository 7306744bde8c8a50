// What a full page load would have done for scrolling, focus and the search box.
import { one } from "./events.js";

let path = location.pathname;

function arrive() {
  if (location.pathname === path) return;
  path = location.pathname;
  window.scrollTo(0, 0);
  (one("main [autofocus]") ?? one("main")).focus({ preventScroll: !one("main [autofocus]") });
}

document.addEventListener("htmx:historyRestore", arrive);
// htmx would leave the previous page on screen, under the address of one that no longer exists.
document.addEventListener("htmx:historyCacheMissLoadError", () => location.reload());
// On a collection's list the window scrolls, not the panel.
document.addEventListener("htmx:afterSwap", ({ target }) => {
  if (target.matches(".document-browser > #panel") && target.getBoundingClientRect().top < 0) target.scrollIntoView();
});
document.addEventListener("htmx:afterSettle", (event) => {
  if (event.target === document.body) arrive();
  else if (event.target.id === "panel" && document.activeElement === document.body) {
    (one("#panel [tabindex], #panel a") ?? one("main")).focus({ preventScroll: true });
  }
});

// A form that comes back to its own page should not add that page to the history again.
document.addEventListener("htmx:beforeHistoryUpdate", (event) => {
  const { history } = event.detail;
  if (history.path === location.pathname + location.search) history.type = "replace";
});

export function visit(url) {
  const link = Object.assign(document.createElement("a"), { href: url, hidden: true });
  document.body.append(link);
  htmx.process(link);
  link.click();
}
