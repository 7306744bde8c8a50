// The right side of the editor, fetched from the server.
import { restoreDrafts } from "../drafts/index.js";
import { one } from "../events.js";
import { restoreSelection } from "../selection.js";
import { markDirtyForms } from "./describing.js";
import { ask } from "./server.js";

let fetching = null;
let arrival = Promise.resolve();

export const pane = () => one("#topic .pane");
export const isLoading = () => fetching !== null;

/** Resolves once the pane shows what was last asked for. */
export async function paneReady() {
  for (let awaited; awaited !== arrival; ) await (awaited = arrival).catch(() => {});
}

export async function fetchPane(address, signal) {
  const answer = await ask(address, { signal, headers: { "HX-Target": "topic" } });
  return one(".pane", new DOMParser().parseFromString(await answer.text(), "text/html"));
}

/** `record` is "pushState" or "replaceState". Nothing is replaced if `unless` holds by then. */
export function showPane(address, record = "replaceState", unless = () => false) {
  fetching?.abort();
  const own = (fetching = new AbortController());
  arrival = fetchPane(address, own.signal)
    .then((fresh) => pane() && !unless() && replace(fresh, record))
    .finally(() => fetching === own && (fetching = null));
  return arrival;
}

function replace(fresh, record) {
  const [side, old] = [one("#topic"), pane()];
  const focused = old.contains(document.activeElement) ? document.activeElement.id : null;
  const { address, title } = fresh.dataset;
  const scrolled = address === old.dataset.address ? side.scrollTop : 0;
  old.replaceWith(fresh);
  htmx.process(fresh);
  side.scrollTop = scrolled;
  if (address !== location.pathname + location.search) history[record]({ htmx: true }, "", address);
  document.title = `${title} · Scattergather`;
  restoreDrafts();
  restoreSelection();
  markDirtyForms(fresh);
  if (focused !== null && !fresh.contains(document.activeElement)) (document.getElementById(focused) ?? one("#tree")).focus({ preventScroll: true });
}

/** Whether a colleague's edit should wait, rather than take away what this person is in the middle of. */
export function isBusy() {
  const typing = pane().contains(document.activeElement) && document.activeElement.matches("input, textarea, select");
  return typing || Boolean(one(".pane[data-preview], .pane [data-has-selection], .pane details[open], dialog[open], [data-dragged]"));
}
