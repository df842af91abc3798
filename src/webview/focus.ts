/**
 * When the focused element is removed, hands the keyboard to the nearest container that is left. Never to a neighbour:
 * a key meant for a card that was just withdrawn must not answer the next one.
 */
export function keepFocusWithin(root: HTMLElement): void {
  let trail: HTMLElement[] = [];
  root.addEventListener("focusin", (event) => {
    trail = event.composedPath().filter((target) => target instanceof HTMLElement);
  });
  new MutationObserver(() => {
    const [focused] = trail;
    if (!focused || focused.isConnected) return;
    const container = trail.find((element) => element.isConnected && element.hasAttribute("tabindex"));
    trail = [];
    if (document.hasFocus() && document.activeElement === document.body) container?.focus({ preventScroll: true });
  }).observe(root, { childList: true, subtree: true });
}
