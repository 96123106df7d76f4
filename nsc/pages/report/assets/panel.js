// A side panel that the page's address names, so that a link opens it and Back returns to it.
"use strict";

/**
 * `draw(address, following)` fills the emptied panel. An address is a URLSearchParams, and
 * `following` says that the browser changed it. `close()` answers Esc and the Close button.
 */
NSC.sidePanel = (panel, { draw, close }) => {
  // MLflow's frame has no address that could be shared.
  const hasAddress = location.protocol !== "blob:" && window.top === window;
  const inAddress = () => new URLSearchParams(location.hash.slice(1));
  const controls = () => panel.selectAll("button, summary, input").nodes();
  const places = new Map();
  let shown = null;

  /** A reader who returns finds the panel as they left it: scrolled, unfolded and focused. */
  function show(address, { following = false, returning = following } = {}) {
    const focused = document.activeElement;
    const hadFocus = panel.node().contains(focused);
    const unfolded = panel.selectAll("details").nodes().map((details) => details.open);
    places.set(shown, { top: panel.property("scrollTop"), control: controls().indexOf(focused), unfolded });
    shown = String(address);
    if (hasAddress && shown !== String(inAddress())) history.pushState(null, "", `#${shown}`);
    NSC.hideTip();
    panel.selectChildren().remove();
    draw(address, following);
    const place = (returning && places.get(shown)) || { top: 0, unfolded: [] };
    panel.selectAll("details").property("open", (_, i) => place.unfolded[i]);
    panel.property("scrollTop", place.top);
    if (hadFocus) (controls()[place.control] ?? panel.select("h2").node()).focus({ preventScroll: true });
  }

  /** Add the panel's head, and give its heading. */
  function head(closable = true) {
    const row = panel.classed("open", closable).append("div").attr("class", "card-head panel-head");
    const title = row.append("h2").attr("tabindex", -1);
    if (closable && hasAddress) row.append("a").attr("href", `#${shown}`).attr("title", "A link to this panel").text("Link");
    if (closable) row.append("button").attr("class", "quiet").attr("title", "Close (Esc)").text("Close").on("click", close);
    return title;
  }

  const follow = () => show(inAddress(), { following: true });
  d3.select(window).on("hashchange", follow).on("keydown", (event) => {
    const typing = event.target.matches("input[type=search]") && event.target.value;
    if (event.key === "Escape" && !typing && !document.querySelector("dialog")) close();
  });
  return { show, follow, head, address: () => new URLSearchParams(shown) };
};

/** {term} or {parent, child} as indices of `labels`; null if the address names neither. */
NSC.subjectOf = (address, labels) => {
  const [term, parent, child] = ["term", "parent", "child"].map((key) => labels.indexOf(address.get(key)));
  return term >= 0 ? { term } : parent >= 0 && child >= 0 && parent !== child ? { parent, child } : null;
};

/** The reverse. `rest` is what else the address holds. */
NSC.addressOf = (subject, labels, rest = {}) => {
  const ends = ["term", "parent", "child"].filter((key) => subject?.[key] != null);
  return new URLSearchParams([...Object.entries(rest), ...ends.map((key) => [key, labels[subject[key]]])]);
};
