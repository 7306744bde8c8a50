// Being in a session with others: following someone, presenting, and going one's own way.
import { on, one, onRender } from "../events.js";
import { visit } from "../navigation.js";
import { drawPeople, drawPlaces, drawTicks } from "./faces.js";
import { leave, repeatReport, report, viewFor } from "./reporting.js";

const EMPTY = { shared: false, people: [], steps: {} };
const PASSIVE_KEYS = /^(Tab|Shift|Control|Alt|Meta|Arrow.*|Page.*|Home|End)$/;

let [session, room, me] = [null, EMPTY, 0];
// `left` was followed last, and `declined` is the latest invitation to follow that has had its answer.
let state = {};
let [destination, journey] = [null, null];

const personWith = (id) => room.people.find((person) => person.id === id);
const addressOf = ({ step, view }) =>
  one(".session-bar").dataset.here.replace(/\d+$/, step) + (view?.startsWith("?") ? view : "");

function change(changes) {
  Object.assign(state, changes);
  sessionStorage.setItem(session, JSON.stringify(state));
  update();
}

function invitation() {
  const presenters = room.people.filter(({ id, presenting_since: since }) => id !== me && since > (state.declined ?? ""));
  return presenters.sort((a, b) => b.presenting_since.localeCompare(a.presenting_since))[0];
}

function follow(id) {
  const declined = invitation()?.presenting_since ?? state.declined;
  destination = null;
  if (!id) journey?.abort();
  change({ following: id, left: id ? 0 : state.following, declined, presenting: state.presenting && !id });
}

/** Two people who follow each other would swap places for ever. */
function leadsBackToMe(person) {
  for (let hops = 0; person && hops < room.people.length; hops++, person = personWith(person.following)) {
    if (person.following === me) return true;
  }
  return false;
}

function keepUpWith(leader) {
  const address = addressOf(leader);
  if (address === destination || document.hidden) return;
  destination = address;
  if (address === location.pathname + viewFor(leader.presenting_since)) return;
  journey?.abort();
  document.addEventListener("htmx:beforeSend", ({ detail }) => (journey = detail.xhr), { once: true });
  // Unless told otherwise, a step keeps the picture of the one before.
  const url = new URL(address, location);
  if (!url.searchParams.has("view")) url.searchParams.set("view", "cards");
  visit(url.pathname + url.search);
}

/** The sentence, the person it is about, and the words on the buttons that follow and dismiss. */
function guidance() {
  const [leader, presenter, left] = [personWith(state.following), invitation(), personWith(state.left)];
  if (presenter && presenter !== leader) return [`${presenter.name} invites you to follow`, presenter, "Follow", "Not now"];
  if (leader) return [`Following ${leader.name}. Do anything to go your own way.`, leader, "", "Stop"];
  const followers = room.people.filter((person) => person.following === me);
  const audience = `${followers.length > 1 ? `${followers.length} people are` : `${followers[0]?.name ?? "Nobody"} is`} following you`;
  if (state.presenting) return [`You are presenting. ${audience}.`, personWith(me), "", "Stop presenting"];
  if (left) return ["You are on your own", left, `Rejoin ${left.name}`, "Dismiss"];
  return [];
}

function drawGuide() {
  const [sentence, person, accept, dismiss] = guidance();
  const guide = one(".guide");
  guide.hidden = !person;
  if (!person) return;
  guide.className = `guide person-${person.colour}${person.id === state.following ? " following" : ""}`;
  const [text, acceptButton, dismissButton] = guide.children;
  if (text.textContent !== sentence) text.textContent = sentence;
  Object.assign(acceptButton, { hidden: !accept, textContent: accept });
  acceptButton.dataset.follows = person.id;
  dismissButton.textContent = dismiss;
}

function update() {
  const bar = one(".session-bar");
  if (bar?.dataset.live !== session) {
    leave();
    [session, room, destination] = [bar?.dataset.live, EMPTY, null];
    state = JSON.parse(sessionStorage.getItem(session)) ?? {};
  }
  if (!bar) return;
  me = Number(bar.dataset.me);
  bar.dataset.crowd = room.people.length;
  const leader = personWith(state.following);
  if (leadsBackToMe(leader)) return follow(0);
  const step = Number(one("[data-step]").dataset.step);
  drawPeople(room, me, state.following, addressOf);
  drawTicks(room.people.filter((person) => person.id !== me && person.step === step));
  drawPlaces(room.people.filter((person) => person.id !== me));
  drawGuide();
  const presents = one("[data-presents]");
  if (presents) presents.hidden = Boolean(state.presenting);
  if (room.shared && !document.hidden) report(state.following, state.presenting);
  else leave();
  if (leader) keepUpWith(leader);
}

function act(event) {
  const steering = event.target.closest?.("[data-steers]") && !event.target.closest("a");
  const passive = event.type === "keydown" && PASSIVE_KEYS.test(event.key);
  if (state.following && event.isTrusted && !steering && !passive) follow(0);
}

for (const type of ["pointerdown", "click", "keydown", "input", "popstate"]) {
  // A finger that comes down may only be scrolling.
  addEventListener(type, (event) => (type !== "pointerdown" || event.pointerType === "mouse") && act(event), true);
}
// Others' scripts tick and untick cards on these, so look once they have.
for (const type of ["change", "click", "keyup"]) document.addEventListener(type, () => room.shared && setTimeout(update));

on("click", "[data-follows]", (button) => {
  one(".people").open = false;
  follow(Number(button.dataset.follows));
});
on("click", "[data-presents]", () => {
  one(".people").open = false;
  change({ presenting: true, following: 0, left: 0, declined: invitation()?.presenting_since ?? state.declined });
});
on("click", "[data-dismisses]", () => {
  const presenter = invitation();
  if (presenter && presenter.id !== state.following) change({ declined: presenter.presenting_since });
  else if (state.following) follow(0);
  else change({ presenting: false, left: 0 });
});

document.addEventListener("live:room", ({ detail }) => {
  room = detail;
  update();
});
document.addEventListener("live:ended", () => {
  room = EMPTY;
  update();
});
document.addEventListener("live:open", repeatReport);
document.addEventListener("visibilitychange", update);
addEventListener("pagehide", leave);
onRender(update);
