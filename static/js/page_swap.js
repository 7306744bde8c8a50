// @ts-check
// Replaces the body in one operation. htmx would lay out both pages together, and then dispatch two clean-up
// events for every old element. Listeners with `from:` remove themselves once their element is detached.
htmx.defineExtension("page-swap", {
  /**
   * @param {string} swapStyle
   * @param {Element} target
   * @param {ParentNode} fragment
   * @returns {Element[] | false} The elements that htmx must process, or false to leave the swap to htmx.
   */
  handleSwap(swapStyle, target, fragment) {
    if (swapStyle !== "innerHTML" || target !== document.body) return false;
    target.replaceChildren(fragment);
    return [...target.children];
  },
});
