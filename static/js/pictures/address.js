// The chosen view stays in the address while one moves about a session, so that no link has to carry it.
import { on, one, onRender } from "../events.js";

const STEP = /^\/steps\/\d+$/;
const CARRIED = ["view", "scale"];
const CRITERION = /^(q|f\..*|since|until|tag|untagged|unread)$/s;

export const asked = (name) => new URLSearchParams(location.search).get(name);

/** The part of the address that holds the search and the filters. */
export const criteria = () => String(new URLSearchParams([...new URLSearchParams(location.search)].filter(([name]) => CRITERION.test(name))));

export function withParameter(name, value) {
  const address = new URL(location);
  address.searchParams.set(name, value);
  return address.pathname + address.search;
}

// The panel may have changed since the switch was drawn.
document.addEventListener("htmx:configRequest", ({ detail }) => {
  if (detail.elt.matches("[data-view]")) detail.path = withParameter("view", detail.elt.dataset.view);
});

// Links on cards, in pictures and in the reader keep the search and the filters, except those that they set.
on("htmx:configRequest", ':is(.stage, .why) a[href^="?cluster="]:not(.hits), [data-terms-switch] a', (link, { detail }) => {
  if (detail.elt !== link) return;
  const url = new URL(link.href);
  const ownNames = new Set(url.searchParams.keys());
  for (const [name, value] of new URLSearchParams(location.search)) {
    if ((CRITERION.test(name) || name === "scope") && !ownNames.has(name)) url.searchParams.append(name, value);
  }
  detail.path = url.pathname + url.search;
});

function carry({ detail: { history } }) {
  const next = new URL(history.path, location);
  if (!STEP.test(next.pathname) || !STEP.test(location.pathname) || !(asked("view") || next.searchParams.has("view"))) return;
  for (const name of CARRIED) if (asked(name) && !next.searchParams.has(name)) next.searchParams.set(name, asked(name));
  if (next.searchParams.get("view") === "cards") for (const name of CARRIED) next.searchParams.delete(name);
  history.path = next.pathname + next.search + next.hash;
}

document.addEventListener("htmx:beforeHistoryUpdate", carry, { capture: true });

// The timeline and the treemap count only what the search and the filters find.
on("htmx:configRequest", "#picture", (picture, { detail }) => {
  if (detail.elt !== picture) return;
  picture.dataset.criteria = criteria();
  detail.path += `?${criteria()}`;
});
onRender(() => {
  const picture = one("#picture[data-criteria]");
  if (picture && picture.dataset.criteria !== criteria()) htmx.trigger(picture, "narrowed");
});
