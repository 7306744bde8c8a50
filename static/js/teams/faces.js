// Drawing who is here: in the masthead, in its list, in the trail, and on the cards that they have ticked.
import { all, one } from "../events.js";

const MOST_FACES = 4;

const element = (tag, properties) => Object.assign(document.createElement(tag), properties);

function face({ name, colour }) {
  const initial = [...name][0].toUpperCase();
  return element("span", { className: `face person-${colour}`, textContent: initial, title: name, ariaHidden: true });
}

function faces(people) {
  const shown = people.length > MOST_FACES ? people.slice(0, MOST_FACES - 1) : people;
  const rest = people.length - shown.length;
  const more = element("span", { className: "face more", textContent: `+${rest}`, ariaHidden: true });
  return [...shown.map(face), ...(rest ? [more] : [])];
}

function newRow(person) {
  const row = element("li");
  row.dataset.person = person.id;
  const text = element("div", { className: "grow" });
  text.append(element("bdi"), element("span", { className: "quiet small" }), element("a", { className: "small", dir: "auto" }));
  row.append(face(person), text, element("button", { type: "button" }));
  return row;
}

/** Rows are changed rather than replaced, so that the focus stays where it is. */
export function drawPeople(room, me, followed, addressOf) {
  const menu = one(".people");
  menu.classList.toggle("in-use", room.people.length > 0);
  one("summary .faces", menu).replaceChildren(...faces(room.people));
  one("summary", menu).ariaLabel = `People here: ${room.people.length}`;
  const people = new Map(room.people.map((person) => [person.id, person]));
  const rows = new Map(all("[data-person]", menu).map((row) => [Number(row.dataset.person), row]));
  for (const [id, row] of rows) if (!people.has(id)) row.remove();
  for (const person of room.people) {
    const row = rows.get(person.id) ?? one("ul", menu).appendChild(newRow(person));
    const leader = people.get(person.following);
    const notes = [
      person.id === me && "you",
      person.presenting_since && "presenting",
      leader && `following ${leader.id === me ? "you" : leader.name}`,
    ];
    one("bdi", row).textContent = person.name;
    one(".quiet", row).textContent = notes.filter(Boolean).map((note) => ` · ${note}`).join("");
    Object.assign(one("a", row), { textContent: room.steps[person.step], href: addressOf(person) });
    const verb = person.id === followed ? "Stop following" : "Follow";
    const button = one("button", row);
    Object.assign(button, { hidden: person.id === me, textContent: verb, ariaLabel: `${verb} ${person.name}` });
    button.dataset.follows = person.id === followed ? "" : person.id;
  }
}

export function drawPlaces(others) {
  for (const stop of all("[data-people-at]")) {
    stop.replaceChildren(...faces(others.filter((person) => person.step === Number(stop.dataset.peopleAt))));
  }
}

export function drawTicks(others) {
  for (const card of all(".card[data-cluster], [data-subgroup]")) {
    const { cluster, subgroup } = card.dataset;
    const people = others.filter((person) =>
      subgroup ? person.subgroup_ticks?.some((key) => key.join(".") === subgroup) : person.ticks?.includes(Number(cluster)),
    );
    const marks = one(subgroup ? "[data-subgroup-ticked-by]" : "[data-ticked-by]", card);
    if (!marks) continue;
    const names = `Ticked by ${people.map((person) => person.name).join(", ")}`;
    marks.replaceChildren(...faces(people), ...(people.length ? [element("span", { className: "unseen", textContent: names })] : []));
    card.classList.remove(...[...card.classList].filter((name) => name.startsWith("person-")));
    if (people.length) card.classList.add(`person-${people[0].colour}`);
    card.classList.toggle("ticked-by-others", people.length > 0);
  }
}
