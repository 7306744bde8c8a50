// @ts-check
// The analysis pages, the findings page, and pinning a quotation from the reader.
import { on, onRender } from "./events.js";

/** @type {number | undefined} The session's latest version, from the findings page's stream. */
let announcedVersion;
let isRefreshing = false;

/** Return whether replacing the page would interrupt writing or a request. */
const isBusy = () => document.querySelector("#findings :is(.editor[open], .htmx-request)") !== null;

/** Show what others have changed on the findings page. */
async function refreshFindings() {
  const page = document.getElementById("findings");
  if (!page || isRefreshing || isBusy() || (announcedVersion ?? 0) <= Number(page.dataset.version)) return;
  isRefreshing = true;
  const response = await fetch(location.href, { redirect: "manual" }).catch(() => null);
  const html = response?.ok ? await response.text() : "";
  isRefreshing = false;
  if (!html) return;
  if (!page.isConnected || isBusy()) return refreshFindings();
  const { htmx } = /** @type {any} */ (window);
  htmx.swap(page, html, { swapStyle: "outerHTML", settleDelay: 0 }, { select: "#findings" });
}

document.addEventListener("live:changed", (event) => {
  if (!document.getElementById("findings")) return;
  announcedVersion = /** @type {CustomEvent<{version: number}>} */ (event).detail.version;
  refreshFindings();
});
// The toggle event does not bubble.
document.addEventListener("toggle", refreshFindings, true);
onRender(() => {
  if (document.getElementById("findings")) refreshFindings();
  else announcedVersion = undefined;
});

on("change", "#analysis-controls select", (/** @type {HTMLSelectElement} */ select) =>
  select.form?.requestSubmit(),
);

// Pressing the button would otherwise clear the selection.
on("mousedown", "#quote-document", (/** @type {Element} */ _, /** @type {Event} */ event) =>
  event.preventDefault(),
);
on("htmx:configRequest", "#quote-document", (/** @type {Element} */ _, /** @type {CustomEvent} */ event) => {
  const selection = getSelection();
  if (selection && document.querySelector("#panel .article")?.contains(selection.anchorNode)) {
    event.detail.parameters.quotation = selection.toString();
  }
});
