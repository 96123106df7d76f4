// What lets the keyboard do what the pointer does.

import { speak } from "./wording.js";

/** Keys with Alt, Ctrl or Cmd belong to the browser. */
export const isShortcut = (event) => event.altKey || event.ctrlKey || event.metaKey;

/** The cell that the keyboard is on, as clusters. The labels and all three charts share its row. */
export const cursor = { row: 0, column: 0 };

/** Scroll to an element, and say `text` both beside it, clear of the sentences, and to a screen reader. */
export function pointOut(element, text) {
  element.scrollIntoView({ block: "nearest", inline: "nearest" });
  const { left, width, bottom } = element.getBoundingClientRect();
  NSC.showTip(text, left + Math.min(width / 2, 60), bottom - 10, document.querySelector("#stage").getBoundingClientRect().right);
  speak(text);
}

/** Call `explain(datum, element)` when the keyboard reaches an element, and after a redraw there. */
export const onReach = (selection, explain) =>
  selection.on("blur.reach", NSC.hideTip)
    .on("focus.reach redrawn.reach", ({ currentTarget }, datum) => currentTarget.matches(":focus-visible") && explain(datum, currentTarget));

export const explainFocus = () => document.activeElement?.dispatchEvent(new Event("redrawn"));

/** A tooltip for both the pointer and the keyboard. */
export const tip = (selection, text) =>
  selection.call(NSC.tip, text).call(onReach, (datum, element) => pointOut(element, text(datum)));
