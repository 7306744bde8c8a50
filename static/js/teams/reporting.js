// Telling the server where this tab is, one request at a time so that the reports stay in order.
import { all, one } from "../events.js";
import { randomKey } from "./repeats.js";

const BEAT_MILLISECONDS = 25_000;

const tab = randomKey();
let [wanted, sent, sending] = [null, null, false];

const same = (a, b) => a?.url === b?.url && String(a?.fields) === String(b?.fields);

function bodyOf({ fields, csrf }, ...more) {
  return new URLSearchParams([...fields, ["tab", tab], ["csrfmiddlewaretoken", csrf], ...more]);
}

async function send() {
  if (sending) return;
  sending = true;
  while (wanted && !same(wanted, sent)) {
    sent = wanted;
    // A report that is lost is made good by the next beat, or on reconnecting.
    await fetch(sent.url, { method: "POST", body: bodyOf(sent), redirect: "manual" }).catch(() => {});
  }
  sending = false;
}

/** What followers see of this address. Filters by marks would mean something else to them, or nothing. */
export function viewFor(presenting) {
  const isShown = ([name]) => (presenting ? !["tag", "untagged", "unread"].includes(name) : name === "view");
  const query = String(new URLSearchParams([...new URLSearchParams(location.search)].filter(isShown)));
  return query && `?${query}`;
}

export function report(following, presenting) {
  const { presence, csrf } = one(".session-bar").dataset;
  const fields = all(".card input[name=clusters]:checked").map((box) => ["ticks", box.value]);
  fields.push(...all(".card:not(:has(h2 :checked)) .subgroups :checked").map((box) => ["subgroups", box.value]));
  if (following) fields.push(["following", following]);
  if (presenting) fields.push(["presenting", ""]);
  fields.push(["view", viewFor(presenting)]);
  wanted = { url: presence, csrf, fields };
  send();
}

export function repeatReport() {
  sent = null;
  send();
}

export function leave() {
  if (wanted) navigator.sendBeacon(wanted.url, bodyOf(wanted, ["leaving", ""]));
  wanted = sent = null;
}

setInterval(repeatReport, BEAT_MILLISECONDS);
