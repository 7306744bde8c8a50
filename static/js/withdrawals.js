// @ts-check
// Renders an open page again when documents are withdrawn or put back. A step's page hears of that in its
// stream, and other pages poll.
import { onRender } from "./events.js";

const POLL_INTERVAL_MILLISECONDS = 3000;
const RETRY_DELAY_MILLISECONDS = 300;
const TYPING_PAUSE_MILLISECONDS = 1500;

/** @type {string | null} The latest digest in the stream, until it has been checked against the page. */
let announcedDigest = null;
let lastInputTime = -Infinity;
let isChecking = false;

const getWatcher = () => document.getElementById("withdrawal-watcher");

/** Return whether replacing `main` now would interrupt typing, an editing dialog or a request. */
const isBusy = () =>
  performance.now() - lastInputTime < TYPING_PAUSE_MILLISECONDS ||
  document.querySelector("main dialog:modal input, form.htmx-request, a.htmx-request") !== null;

/** Replace `main`, which leaves the search box and the drawer as they are. */
async function renderPage() {
  const pageUrl = location.href;
  const url = new URL(pageUrl);
  if (url.searchParams.has("doc") && (await fetch(url)).status === 404) url.searchParams.delete("doc");
  const response = await fetch(url, { redirect: "manual" });
  const html = await response.text();
  if (!response.ok || location.href !== pageUrl || isBusy()) return;
  history.replaceState(history.state, "", url);
  const focusedId = document.activeElement?.id;
  const { htmx } = /** @type {any} */ (window);
  htmx.swap("main", html, { swapStyle: "outerHTML" }, { select: "main" });
  if (focusedId) document.getElementById(focusedId)?.focus({ preventScroll: true });
  // The drawer's lists may name the documents too. It stays open only for someone who is writing in it.
  const drawer = /** @type {HTMLDialogElement | null} */ (document.getElementById("drawer"));
  if (!drawer?.querySelector("textarea")?.value) drawer?.close();
}

async function checkDigest() {
  const watcher = getWatcher();
  if (!watcher?.dataset.url || isChecking || document.hidden || isBusy()) return;
  isChecking = true;
  try {
    const response = await fetch(watcher.dataset.url, { redirect: "manual" });
    if (response.type === "opaqueredirect" || response.status === 404) return watcher.remove();
    const { digest } = await response.json();
    if (digest !== watcher.dataset.digest) await renderPage();
    else if (watcher.isConnected) announcedDigest = digest;
  } catch {
    // The server is unreachable, and the next check tries again.
  } finally {
    isChecking = false;
  }
}

/** @type {number | undefined} */
let timer;

function scheduleCheck() {
  clearTimeout(timer);
  const watcher = getWatcher();
  if (!watcher) return;
  const hasStream = document.querySelector(".session-bar") !== null;
  if (hasStream && (announcedDigest ?? watcher.dataset.digest) === watcher.dataset.digest) return;
  // The random part keeps a full session from fetching its pages at the same moment.
  const delay = hasStream ? RETRY_DELAY_MILLISECONDS * (1 + Math.random()) : POLL_INTERVAL_MILLISECONDS;
  timer = setTimeout(() => checkDigest().then(scheduleCheck), delay);
}

document.addEventListener("live:withdrawals", (event) => {
  announcedDigest = /** @type {CustomEvent<string>} */ (event).detail;
  scheduleCheck();
});
document.addEventListener("input", ({ target }) => {
  if (/** @type {Element} */ (target).matches("main :read-write")) lastInputTime = performance.now();
});

/** @type {HTMLElement | null} */
let scheduledWatcher = null;
onRender(() => {
  if (getWatcher() === scheduledWatcher) return;
  scheduledWatcher = getWatcher();
  scheduleCheck();
});
