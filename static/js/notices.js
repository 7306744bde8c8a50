import { all, on, one, onRender } from "./events.js";

const GOOD_NEWS_MILLISECONDS = 6000;

/** Shows what went wrong, until it is clicked or the user's next action succeeds. */
export function complain(message) {
  const notice = Object.assign(document.createElement("p"), { className: "notice", textContent: message });
  notice.dataset.problem = "";
  one("#notices").replaceChildren(notice);
}

export function complainOf(request) {
  const type = request.getResponseHeader("Content-Type") ?? "";
  if (!request.status) {
    complain("The server cannot be reached. Check that it is running, then try again.");
    one("[data-problem]").dataset.problem = "connection";
  } else if (type.startsWith("text/plain")) complain(request.responseText);
  else if (type.startsWith("application/json")) complain(JSON.parse(request.responseText).detail);
  else if (request.status === 403) complain("This page has expired. Reload it and try again.");
  else complain(`The server could not do that (error ${request.status}). Its log has the details.`);
}

for (const type of ["htmx:responseError", "htmx:sendError"]) {
  document.addEventListener(type, ({ detail }) => {
    // The banner of a lost connection already speaks for updates that nobody here asked for.
    if (!detail.requestConfig?.triggeringEvent?.type.startsWith("live:")) complainOf(detail.xhr);
  });
}
// A background refresh must not remove a problem before the user has had the chance to read it.
for (const type of ["click", "keydown", "drop"]) {
  document.addEventListener(type, () => one("[data-problem]")?.toggleAttribute("data-seen", true), true);
}
document.addEventListener("htmx:beforeSwap", (event) => event.detail.shouldSwap && one("[data-problem][data-seen]")?.remove());
for (const type of ["htmx:beforeOnLoad", "live:open"]) {
  document.addEventListener(type, () => one("[data-problem=connection]")?.remove());
}
on("click", ".notice", (notice) => notice.remove());
onRender(() => {
  for (const notice of all(".notice:not([data-problem])")) setTimeout(() => notice.remove(), GOOD_NEWS_MILLISECONDS);
});
