// @ts-check
// The edits of several topics, shared by the editor and the review table. `outline` must be loaded.
import { discardDraft, switchScope } from "../drafts/index.js";
import { one } from "../events.js";
import { confirmed } from "./editing.js";
import { ALL, above, topicOf } from "./outline.js";
import { pick } from "./picker.js";

/** @typedef {{ action: string, [field: string]: unknown }} Edit */
/** @typedef {{ id: number, label: string, children: OutlineTopic[] }} OutlineTopic */

/** @param {number} count */
const formatTopicCount = (count) => `${count.toLocaleString("en")} topic${count === 1 ? "" : "s"}`;

/**
 * Show the bulk commands if `count` topics are selected.
 * @param {number} count
 */
export function renderBulkCommands(count) {
  if (!one("#bulk-commands")) return;
  one("#bulk-commands").hidden = count === 0;
  // Assigning the same text would make a screen reader announce it again.
  if (one("#bulk-count").textContent !== formatTopicCount(count))
    one("#bulk-count").textContent = formatTopicCount(count);
}

/**
 * @param {number[]} topics
 * @returns {Promise<Edit | null>}
 */
async function promptForMove(topics) {
  const selected = new Set(topics);
  /** @param {OutlineTopic} topic */
  const allows = (topic) => ![topic, ...above(topic)].some(({ id }) => selected.has(id));
  const parent = await pick(`Move ${formatTopicCount(topics.length)} under`, {
    allows,
    near: null,
    top: true,
  });
  return parent === undefined ? null : { action: "move_topics", topics, parent };
}

/**
 * Several topics are merged into one of them, and a single topic into any other.
 * @param {number[]} topics
 * @returns {Promise<Edit | null>}
 */
async function promptForMerge(topics) {
  const isSingle = topics.length === 1;
  const question = isSingle
    ? `Merge “${topicOf(topics[0]).label}” into`
    : `Merge ${formatTopicCount(topics.length)}. Which one stays?`;
  /** @param {OutlineTopic} topic */
  const allows = (topic) => topics.includes(topic.id) !== isSingle;
  const into = await pick(question, { allows, near: topicOf(topics[0]).parent, top: false });
  return into ? { action: "merge", topics: topics.filter((topic) => topic !== into), into } : null;
}

/**
 * @param {number[]} topics
 * @returns {Promise<Edit | null>}
 */
async function promptForGroup(topics) {
  const form = one("#naming form");
  one("#naming-heading").textContent = `New topic above ${formatTopicCount(topics.length)}`;
  switchScope(form, `${location.pathname}#naming`);
  if (await confirmed(one("#naming"))) return { action: "group", topics, label: one("input", form).value };
  discardDraft(form);
  return null;
}

/**
 * Return the edit that `command` makes of `topics`, or null if the user cancels its dialog.
 * @param {string} command
 * @param {number[]} topics
 * @returns {Promise<Edit | null>}
 */
export async function promptForBulkEdit(command, topics) {
  if (command === "move") return promptForMove(topics);
  if (command === "merge") return promptForMerge(topics);
  if (command === "group") return promptForGroup(topics);
  if (command === "retire") return { action: "retire_topics", topics };
  return { action: "ratify_topics", topics, ratified: command === "ratify" };
}

/**
 * Ask how many levels to keep below `topic`, or in the whole tree if it is null.
 * @param {number | null} topic
 * @returns {Promise<Edit | null>}
 */
export async function promptForCut(topic) {
  /** @type {OutlineTopic} */
  const root = topicOf(topic ?? ALL);
  const options = topic ? [new Option("None: only the topic itself stays", "0")] : [];
  let keptCount = 0;
  for (let level = root.children, depth = 1; level.length; depth++) {
    keptCount += level.length;
    level = level.flatMap((parent) => parent.children);
    const text = `${depth}: ${formatTopicCount(keptCount)}${level.length ? "" : ", as now"}`;
    options.push(new Option(text, String(depth)));
  }
  const select = one("#cut-depth");
  select.replaceChildren(...options);
  select.selectedIndex = Math.max(0, options.length - 2);
  one("#cutting-heading").textContent = topic ? `Cut the branch “${root.label}”` : "Cut the tree";
  if (!(await confirmed(one("#cutting")))) return null;
  return { action: "cut", topic, depth: Number(select.value) };
}
