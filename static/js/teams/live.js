// Keeps open the stream that the page names in `data-live`, and fires `live:changed` on <body> for its events.
// A snapshot that travels in the stream under NAME is fired as `live:NAME`.
import { one, onRender } from "../events.js";

// A browser has six connections for all its tabs of one site. Older tabs give theirs up and poll instead.
const MOST_STREAMS = 3;
const POLL_MILLISECONDS = 2000;
const SILENCE_MILLISECONDS = 40_000;
const LONGEST_RETRY_MILLISECONDS = 4000;
// A full room takes turns to fetch what has changed, so that nobody's click waits behind all of them.
const TURN_MILLISECONDS = 15;
const LEAST_TURNS = 5;

const tabs = new BroadcastChannel("live");
const snapshots = new Map(); // A tab that polls hears the same ones again and again.
let url, source, version, timer, firing;
let state = "open"; // Or "lost", or "ended".
let [failures, newerStreams, changedSinceRequest] = [0, 0, false];

function fire(type, detail) {
  document.body.dispatchEvent(new CustomEvent(`live:${type}`, { bubbles: true, detail }));
}

function fireChanged() {
  changedSinceRequest = true;
  if (firing) return;
  const turns = Math.max(LEAST_TURNS, one("[data-live]")?.dataset.crowd ?? 0);
  firing = setTimeout(() => {
    firing = null;
    fire("changed", { version });
  }, TURN_MILLISECONDS * turns * Math.random());
}

function showState(next = state) {
  const before = state;
  state = next;
  const banner = one("#live-banner");
  banner.hidden = state === "open";
  for (const message of banner.children) message.hidden = message.dataset.state !== state;
  if (before !== state) fire(state);
}

function close() {
  source?.close();
  source = null;
  clearTimeout(timer);
}

function later(action, milliseconds) {
  clearTimeout(timer);
  timer = setTimeout(action, milliseconds);
}

function withParameter(name) {
  const address = new URL(url, location);
  address.searchParams.set(name, "");
  return address;
}

function end() {
  close();
  showState("ended");
}

/** An EventSource does not say why it failed, so ask. */
async function recover() {
  close();
  const asked = url;
  const options = { redirect: "manual", signal: AbortSignal.timeout(5000) };
  const answer = await fetch(withParameter("brief"), options).catch(() => null);
  if (asked !== url || source) return;
  if (answer?.type === "opaqueredirect" || [401, 403, 404].includes(answer?.status)) return end();
  if (!answer?.ok || failures) showState("lost");
  later(open, Math.min(LONGEST_RETRY_MILLISECONDS, 250 * 2 ** failures++) * (0.5 + Math.random() / 2));
}

function open() {
  close();
  if (!url || document.hidden || state === "ended") return;
  const brief = newerStreams >= MOST_STREAMS;
  let answered = false;
  if (!brief) {
    newerStreams = 0;
    tabs.postMessage("streaming");
  }
  const listen = (type, handle) =>
    source.addEventListener(type, ({ data }) => {
      [answered, failures] = [true, 0];
      later(recover, SILENCE_MILLISECONDS);
      handle(data && JSON.parse(data));
    });
  source = new EventSource(withParameter(brief ? "brief" : "beats"));
  later(recover, SILENCE_MILLISECONDS);
  listen("message", (event) => {
    const isNew = event.version !== version || state === "lost";
    version = event.version;
    showState("open");
    if (isNew) fireChanged();
  });
  listen("beat", () => {});
  listen("snapshot", (snapshot) => {
    const [[name, content]] = Object.entries(snapshot);
    if (snapshots.get(name) !== JSON.stringify(content)) fire(name, content);
    snapshots.set(name, JSON.stringify(content));
  });
  listen("ended", end);
  source.onerror = () => {
    if (!(brief && answered)) return recover();
    close();
    later(open, POLL_MILLISECONDS);
  };
}

function takeStream() {
  newerStreams = 0;
  open();
}

tabs.onmessage = () => ++newerStreams === MOST_STREAMS && source && open();
document.addEventListener("visibilitychange", takeStream);
addEventListener("focus", () => newerStreams >= MOST_STREAMS && takeStream());
addEventListener("pagehide", close);
addEventListener("pageshow", (event) => event.persisted && takeStream());
addEventListener("online", open);
addEventListener("offline", () => source && recover());

// A page that was on its way while a change came in may have been drawn just before that change.
document.addEventListener("htmx:beforeRequest", ({ detail }) => {
  if (detail.target === document.body) changedSinceRequest = false;
});
document.addEventListener("htmx:afterSettle", ({ target }) => {
  if (target === document.body && changedSinceRequest) fireChanged();
});

onRender(() => {
  const wanted = one("[data-live]")?.dataset.live;
  if (wanted !== url) {
    [url, version, state, failures] = [wanted, null, "open", 0];
    snapshots.clear();
    takeStream();
  }
  showState();
});
