// Others' new steps, drawn from the stream. Any other change to the trail has it fetched again.
import { all, on, one } from "../events.js";

let [session, latest] = [null, null];

const parsed = (html) => Object.assign(document.createElement("template"), { innerHTML: html }).content;
const rowsOf = (list) => new Map(all("li", list).map((row) => [one("a", row).id, row]));
const wordsOf = (row) => row && one("div", row).textContent;

/** Whether the page now shows the latest trail. */
function catchUp() {
  if (one("#gather.htmx-request")) return true; // The page that is on its way has it, and should not wait.
  const shown = one(".branches");
  if (!shown || !latest || one(".session-bar").dataset.live !== session) return false;
  const next = one(".branches", parsed(latest.stops));
  if (next.dataset.digest === shown.dataset.digest) return true;
  const [before, after] = [rowsOf(shown), rowsOf(next)];
  if ([...before].some(([id, row]) => wordsOf(row) !== wordsOf(after.get(id)))) return false;
  for (const [id, row] of before) {
    after.get(id).className = row.className;
    one("a", after.get(id)).ariaCurrent = one("a", row).ariaCurrent;
  }
  if (!one("button", shown)) for (const button of all("button", next)) button.remove();
  one("#trail-summary").replaceChildren(parsed(latest.summary));
  htmx.swap(shown, next.outerHTML, { swapStyle: "outerHTML" });
  return true;
}

document.addEventListener("live:trail", ({ detail }) => {
  [session, latest] = [one(".session-bar").dataset.live, detail];
  catchUp();
});
document.addEventListener("live:changed", () => {
  if (one("#trail-refresher") && !catchUp()) htmx.trigger("#trail-refresher", "live:outdated");
});
on("htmx:configRequest", "#trail-refresher", (_, { detail }) => (detail.parameters.shown = one(".branches").dataset.digest));
