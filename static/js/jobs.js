// While a job runs, only its progress is replaced, so that the rest of the page can be used.
import { one } from "./events.js";
import { visit } from "./navigation.js";

document.addEventListener("htmx:afterRequest", ({ detail }) => {
  const shown = detail.requestConfig?.elt;
  if (!detail.successful || !shown?.isConnected || !shown.matches("[data-follows-job]")) return;
  const progress = one("[data-follows-job]", new DOMParser().parseFromString(detail.xhr.responseText, "text/html"));
  if (progress) shown.replaceChildren(...progress.children);
  else visit(location.href);
});
