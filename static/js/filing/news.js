// Keeps an open inbox true to what colleagues and workers do, without moving a row under the pointer.
import { one } from "../events.js";
import { visit } from "../navigation.js";
import { rows } from "./place.js";

// Long enough for a run of one's own decisions to end first.
const PAUSE_MILLISECONDS = 600;
let timer;
let asked = 0;

async function catchUp() {
  const [page, shown, turn] = [one("[data-news]"), rows(), asked];
  if (!page) return;
  const query = new URLSearchParams(shown.map((row) => ["shown", row.dataset.number]));
  const news = await (await fetch(`${page.dataset.news}?${query}`)).json();
  if (!page.isConnected || turn !== asked) return;
  one("#inbox-tally").textContent = news.waiting ? news.waiting.toLocaleString("en") : "";
  for (const row of shown) row.classList.toggle("taken", !row.hidden && news.decided.includes(Number(row.dataset.number)));
  const isNew = news.round !== Number(page.dataset.round) || news.waiting > Number(page.dataset.waiting);
  if (!isNew || one("[data-follows-job]")) return;
  if (one(".arrival, .new-subject")) one("#inbox-news").hidden = false;
  else visit(location.href);
}

// A failed fetch is left to the banner of the lost connection.
export function catchUpSoon() {
  asked += 1;
  clearTimeout(timer);
  timer = setTimeout(() => catchUp().catch(() => {}), PAUSE_MILLISECONDS);
}
