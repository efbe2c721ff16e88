const SHIELDED_MS = 1000;

/**
 * Takes the clicks on the place where a button was just pressed.
 * Its action may slide another button there, which the second half of a double click would press.
 */
export function shield(button: Element) {
  const { left, top, width, height } = button.getBoundingClientRect();
  const cover = document.createElement("div");
  cover.style.cssText = `position:fixed;z-index:30;left:${left}px;top:${top}px;width:${width}px;height:${height}px`;
  // So that the focus stays where it is.
  cover.onmousedown = (event) => event.preventDefault();
  document.body.append(cover);
  setTimeout(() => cover.remove(), SHIELDED_MS);
}
