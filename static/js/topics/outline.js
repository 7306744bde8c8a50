// The tree as the browser knows it, and which of its rows are showing.
export const ALL = -1; // The two rows that are not topics.
export const UNFILED = 0;

export const outline = { version: 0, topics: new Map(), open: new Set(), filter: "", rows: [], selected: ALL, checked: new Set() };
let memory = "";

export const folded = (text) => text.normalize("NFKD").replace(/\p{M}/gu, "").toLowerCase();
export const topicOf = (id) => outline.topics.get(id);
export const siblingsOf = (topic) => topicOf(topic.parent ?? ALL).children;

export function begin(address) {
  memory = `open topics of ${address}`;
  const open = new Set(JSON.parse(sessionStorage.getItem(memory) ?? "[]"));
  Object.assign(outline, { version: 0, topics: new Map(), open, filter: "", rows: [], checked: new Set() });
}

export function load({ version, topics, unfiled }) {
  const root = { id: ALL, label: "All topics", size: "", level: 0, children: [] };
  const known = new Map([[ALL, root]]);
  for (const [id, parent, label, size, ratified, notation, words] of topics) {
    const above = known.get(parent ?? ALL);
    const topic = { id, parent, label, size, ratified, notation, level: above.level + 1, children: [] };
    topic.words = folded(`${notation} ${words}`);
    topic.place = above.children.push(topic);
    known.set(id, topic);
  }
  known.set(UNFILED, { id: UNFILED, label: "Unfiled", size: unfiled, level: 0, children: [] });
  const wasShowing = outline.rows.some((row) => row.topic.id === outline.selected);
  Object.assign(outline, { version, topics: known, checked: outline.checked.intersection(known) });
  setOpen(wasShowing ? above(topicOf(outline.selected)).map((up) => up.id) : [], true); // It may have been moved.
}

/** Its broader topics, from the top down. */
export function above(topic) {
  const path = [];
  for (let up = topicOf(topic?.parent); up; up = topicOf(up.parent)) path.unshift(up);
  return path;
}

export const isWithin = (topic, id) => topic.id === id || above(topic).some((up) => up.id === id);

export const isAnyOpen = () => outline.rows.some((row) => row.open && row.topic.children.length);

/** In the order of the outline, going round from the chosen topic. */
export function nextProposed() {
  const topics = [...outline.topics.values()];
  const at = topics.indexOf(topicOf(outline.selected));
  return [...topics.slice(at + 1), ...topics.slice(0, at)].find((topic) => topic.id > 0 && !topic.ratified);
}

export function matching(text) {
  const words = folded(text).split(/\s+/).filter(Boolean);
  return [...outline.topics.values()].filter((topic) => topic.id > 0 && words.every((word) => topic.words.includes(word)));
}

export function arrange() {
  const hits = outline.filter.trim() ? new Set(matching(outline.filter)) : null;
  const leading = new Set([...(hits ?? [])].flatMap(above));
  const rows = [];
  const add = (topic) => {
    if (hits && !hits.has(topic) && !leading.has(topic)) return;
    const open = hits ? leading.has(topic) : outline.open.has(topic.id);
    rows.push({ topic, open, context: Boolean(hits) && !hits.has(topic) });
    if (open) topic.children.forEach(add);
  };
  topicOf(ALL)?.children.forEach(add);
  outline.rows = outline.topics.size ? [{ topic: topicOf(ALL) }, ...rows, { topic: topicOf(UNFILED) }] : [];
}

export function setOpen(ids, open) {
  for (const id of ids) outline.open[open ? "add" : "delete"](id);
  sessionStorage.setItem(memory, JSON.stringify([...outline.open]));
  arrange();
}
