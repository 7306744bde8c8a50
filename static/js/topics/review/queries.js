// @ts-check
// The queries of events.js, whose inferred types accept only a Document as `root`.
import { all, one } from "../../events.js";

/** @typedef {(selector: string, root?: ParentNode) => any} Query */

export const queryOne = /** @type {Query} */ (one);
export const queryAll = /** @type {Query} */ (all);
