// Card names, counts of comments and of new activity, changed in place so that no card moves.
import { all, one, onRender } from "../events.js";

let [session, bulletin, readAt] = [null, null, 0];

function rename(card, name) {
  const label = one("h2 bdi", card);
  if (!label || !name || label.textContent === name) return;
  const { height, lineHeight } = getComputedStyle(label);
  Object.assign(label.style, { height, webkitLineClamp: Math.round(parseFloat(height) / parseFloat(lineHeight)) });
  label.classList.add("renamed");
  label.textContent = label.title = name;
}

function showNew(bar) {
  if (one("#activity")) readAt = Math.max(readAt, ...bulletin.recent.map(([at]) => at));
  const since = Math.max(readAt, bar.dataset.readAt);
  const isNew = ([at, author, membersOnly]) =>
    at > since && author !== Number(bar.dataset.me) && (!membersOnly || "member" in bar.dataset);
  const count = bulletin.recent.filter(isNew).length;
  const title = `${count} new since you last looked`;
  Object.assign(one("[data-new]"), { hidden: !count, textContent: count > 99 ? "99+" : count, title });
}

function show() {
  const bar = one(".session-bar");
  if (!bar || bar.dataset.live !== session) return;
  const { step } = one("[data-step]").dataset;
  for (const card of all(".card[data-cluster]")) {
    rename(card, bulletin.names[`${step}/${card.dataset.cluster}`] ?? one(".on-card", card).dataset.firstLabel);
  }
  for (const button of all("[data-comments]")) {
    const count = bulletin.comments[`${step}/${button.dataset.comments}`];
    const text = count ? `${count} comment${count > 1 ? "s" : ""}` : button.dataset.none;
    if (button.textContent !== text) button.textContent = text;
    button.classList.toggle("discussed", Boolean(count));
  }
  showNew(bar);
}

document.addEventListener("live:bulletin", ({ detail }) => {
  const shown = one(".session-bar").dataset.live;
  const differs = (part) => String(detail[part]) !== String(bulletin[part]);
  if (shown !== session) readAt = 0;
  else if (differs("taggings")) htmx.trigger(document.body, "marks:changed");
  if (shown !== session || differs("remarks")) htmx.trigger(document.body, "live:comments");
  [session, bulletin] = [shown, detail];
  show();
});

onRender(show);
