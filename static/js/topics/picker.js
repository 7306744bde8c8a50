// Choosing a topic by typing part of its name.
import { all, on, one } from "../events.js";
import { confirmed } from "./editing.js";
import { above, ALL, folded, matching, topicOf } from "./outline.js";

const MOST_CHOICES = 60;
let offer = null;

function choicesFor(text) {
  const wanted = folded(text.trim());
  const rank = (topic) => Number(wanted ? folded(topic.label) !== wanted : topic.parent !== offer.near);
  const topics = matching(text).filter(offer.allows).map((topic) => [rank(topic), topic]);
  topics.sort(([one, a], [other, b]) => one - other || a.level - b.level);
  const top = offer.top && "top level".includes(wanted) ? [{ ...topicOf(ALL), label: "The top level" }] : [];
  const found = topics.slice(0, MOST_CHOICES).map(([, topic]) => topic);
  return wanted ? [...found, ...top] : [...top, ...found];
}

function highlight(choice) {
  for (const each of all("#choices > div")) each.ariaSelected = each === choice;
  if (choice) one("#picker input").setAttribute("aria-activedescendant", choice.id);
  else one("#picker input").removeAttribute("aria-activedescendant");
  choice?.scrollIntoView({ block: "nearest" });
}

function list(text) {
  const piece = (textContent, className = "") => Object.assign(document.createElement("bdi"), { textContent, className });
  const choices = choicesFor(text).map((topic) => {
    const choice = Object.assign(document.createElement("div"), { id: `choice-${topic.id}`, role: "option" });
    choice.dataset.id = topic.id;
    choice.append(piece(topic.label), piece(above(topic).map((up) => up.label).join(" › "), "quiet small"));
    return choice;
  });
  one("#choices").replaceChildren(...choices);
  highlight(choices[0]);
}

/** A topic's id, null for the top level, or undefined. Until something is typed, the children of `near` lead. */
export async function pick(question, { allows, near, top }) {
  offer = { allows, near, top };
  one("#picker-heading").textContent = question;
  one("#picker input").value = "";
  list("");
  if (!(await confirmed(one("#picker")))) return undefined;
  const id = Number(one("#choices [aria-selected=true]").dataset.id);
  return id === ALL ? null : id;
}

on("input", "#picker input", (input) => list(input.value));
on("click", "#choices > div", (choice) => {
  highlight(choice);
  one("#picker").close("ok");
});
on("keydown", "#picker input", (_, event) => {
  const current = one("#choices [aria-selected=true]");
  const next = { ArrowDown: current?.nextSibling, ArrowUp: current?.previousSibling }[event.key];
  if (next) highlight(next);
  if (event.key === "Enter" && current && !event.isComposing) one("#picker").close("ok");
  if (next || event.key === "Enter") event.preventDefault();
});
