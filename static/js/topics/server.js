// Talking to the server about the tree that the page shows.
import { one } from "../events.js";

export const treeAddress = () => one("[data-tree]")?.dataset.tree;
/** "edit", "propose" or "". */
export const may = () => one("[data-tree]").dataset.may;

export class Refusal extends Error {
  constructor(message, status = 0) {
    super(message);
    this.status = status;
  }
}

/** The answer, or else a Refusal with a sentence for the user. */
export async function ask(address, { headers, ...options } = {}) {
  const answer = await fetch(address, { ...options, headers: { "HX-Request": "true", ...headers } }).catch((error) => {
    if (error.name === "AbortError") throw error;
    throw new Refusal("The server cannot be reached, so nothing was saved. Try again in a moment.");
  });
  if (answer.headers.has("HX-Redirect")) throw new Refusal("You have been signed out. Reload the page to sign in again; what you typed is kept.");
  if (answer.ok) return answer;
  if (answer.headers.get("Content-Type")?.startsWith("text/plain")) throw new Refusal(await answer.text(), answer.status);
  throw new Refusal(`The server could not do that (error ${answer.status}). Reload the page and try again.`);
}

export async function post(name, fields = {}) {
  const headers = { "X-CSRFToken": one("[data-tree]").dataset.csrf };
  return (await ask(`${treeAddress()}/${name}`, { method: "POST", headers, body: new URLSearchParams(fields) })).json();
}
