// @ts-check
// Drafts in Web Storage: one item per user and form scope.

/**
 * @typedef {object} DraftField
 * @property {string} label
 * @property {string} value
 * @property {string} baseValue The value that the server had rendered when `value` was typed.
 * @property {boolean} isText False for a checkbox or a select.
 *
 * @typedef {object} Draft
 * @property {string} title
 * @property {string} url
 * @property {number} savedAt
 * @property {Record<string, DraftField>} fields
 * @property {Record<string, string>} hiddenValues They identify the state that the draft was based on.
 * @property {string} [version] The form's `data-version`.
 */

const KEY_PREFIX = "draft ";
const CURRENT_USER_KEY = "current-user";
const MAX_AGE_MILLISECONDS = 30 * 24 * 60 * 60 * 1000;

const getPageData = () => document.querySelector("main")?.dataset ?? {};
// The drafts of a visitor without an account end with the tab, since the computer may be public.
const getStorage = () => ("hasAccount" in getPageData() ? localStorage : sessionStorage);

/** Return null if nobody is signed in, or if another user has signed in since this page was rendered. */
function getUserPrefix() {
  const { user } = getPageData();
  return user && user === localStorage.getItem(CURRENT_USER_KEY) ? `${KEY_PREFIX}${user} ` : null;
}

/** Record the user of a newly rendered page as the browser's current user. */
export function registerUser() {
  const { user } = getPageData();
  if (user) localStorage.setItem(CURRENT_USER_KEY, user);
}

/**
 * @param {string} scope
 * @returns {Draft | null}
 */
export function readDraft(scope) {
  const prefix = getUserPrefix();
  return prefix ? JSON.parse(getStorage().getItem(prefix + scope) ?? "null") : null;
}

/**
 * Store `draft`, or delete the item if `draft` is null or has no text.
 * @param {string} scope
 * @param {Draft | null} draft
 */
export function writeDraft(scope, draft) {
  const prefix = getUserPrefix();
  if (!prefix) return;
  getStorage().removeItem(prefix + scope);
  if (!Object.values(draft?.fields ?? {}).some((field) => field.isText)) return;
  try {
    getStorage().setItem(prefix + scope, JSON.stringify(draft));
  } catch (error) {
    // Text that exceeds the quota stays in its field only.
    if (!(error instanceof DOMException && error.name === "QuotaExceededError")) throw error;
  }
}

/** Return the scopes of the current user's drafts. */
export function listScopes() {
  const prefix = getUserPrefix();
  if (!prefix) return [];
  return Object.keys(getStorage())
    .filter((key) => key.startsWith(prefix))
    .map((key) => key.slice(prefix.length));
}

export function deleteExpiredDrafts() {
  for (const [key, item] of Object.entries(localStorage)) {
    if (key.startsWith(KEY_PREFIX) && JSON.parse(item).savedAt < Date.now() - MAX_AGE_MILLISECONDS)
      localStorage.removeItem(key);
  }
}
