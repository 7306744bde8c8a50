// Keeping the tree, the chosen topic and the server in step.
import { one } from "../events.js";
import { hasDraft } from "./describing.js";
import { report, tell } from "./editing.js";
import { above, ALL, load, outline, setOpen, topicOf } from "./outline.js";
import { isBusy, isLoading, pane, paneReady, showPane } from "./pane.js";
import { draw, scrollToSelected } from "./rows.js";
import { ask, treeAddress } from "./server.js";

export async function fetchOutline() {
  const address = treeAddress();
  const news = await (await ask(`${address}/outline`)).json();
  if (address !== treeAddress() || !one("#tree") || news.version < outline.version) return;
  load(news);
  draw();
  one("#tree-news").textContent = one("#tree-news").title = news.latest;
  one("#open-proposals").textContent = news.proposals || "";
  for (const [name, verb] of [["undo", "Undo"], ["redo", "Redo"]]) {
    const title = news[name] ? `${verb}: ${news[name].replace(/^(Undid|Redid): /, "")}` : `Nothing to ${name}`;
    Object.assign(one(`#${name}`) ?? {}, { disabled: !news[name], title });
  }
}

/** Makes the tree point at what the pane shows. */
export function followPane() {
  if (!pane() || isLoading()) return;
  const { selected } = pane().dataset;
  outline.selected = selected === "" ? ALL : Number(selected);
  setOpen(above(topicOf(outline.selected)).map((up) => up.id), true);
  scrollToSelected();
}

export const addressOf = (id) => (id === ALL ? treeAddress() : `${treeAddress()}/topics/${id}`);
export const open = (address, record) => showPane(address, record).then(followPane, report);

/** The pane stays on the same one of its tabs. */
export function select(id, record = "replaceState") {
  const view = id > 0 && new URLSearchParams(location.search).get("view");
  outline.selected = id;
  scrollToSelected();
  return open(addressOf(id) + (view ? `?view=${view}` : ""), record);
}

export async function showOwnEdit({ added }, address) {
  if (added.length > 1) setOpen([outline.selected], true);
  await paneReady();
  await Promise.all([fetchOutline().then(scrollToSelected), showPane(address ?? pane().dataset.address).catch(report)]);
  if (added.length === 1) setOpen([topicOf(added[0])?.parent], true);
  followPane();
}

/** A colleague's edit changes what is shown, but never the scrolling, the focus or what is being typed. */
export async function catchUp() {
  await fetchOutline();
  await paneReady();
  if (!pane() || Number(pane().dataset.version) >= outline.version || isBusy()) return;
  const { address, selected } = pane().dataset;
  await showPane(address, "replaceState", isBusy);
  if (pane()?.dataset.selected !== selected) followPane();
  if (!topicOf(Number(selected)) && hasDraft(selected)) tell("That topic has left the tree. What you typed is under “Unsaved text”");
}
