// The left column: the queue, the changes so far and the likely synonyms.

const LISTED = 200;

/** `changes` is needed only while its tab is open. */
export function drawLists({ state, chosen, tab, changes }, { choose, openTab }) {
  const { labels, parents, sure, below, queue, calibrated, unplaced } = state;
  const place = (node) => {
    const where = parents[node].length ? `under ${parents[node].map((parent) => labels[parent]).join(", ")}` : unplaced.has(node) ? "no good parent" : "no parent";
    return [where, calibrated && parents[node].length && NSC.probability(d3.min(sure[node])), below[node] && `${below[node]} below`].filter(Boolean).join(" · ");
  };
  const told = ({ change, old, new: now, by }) =>
    (change === "moved" ? `${by === "solver" ? "followed" : "moved"}: ${old || "no parent"} → ${now || "no parent"}` : [change, now].filter(Boolean).join(": "));
  const lists = {
    Queue: [queue, (node) => [node, place(node)], "Every term is decided."],
    Changes: [changes ?? [], (change) => [change.node, told(change)], "The graph is still the draft."],
    Synonyms: [state.synonyms, ([a, b]) => [a, `may be ${labels[b]}`], "No two terms look like synonyms."],
  };
  const names = Object.keys(lists).concat(state.misfits.length ? ["Unfit"] : []);
  d3.select("#tabs").selectAll("button").data(names).join("button").attr("role", "tab").attr("aria-selected", (name) => name === tab)
    .text((name) => name).on("click", (_, name) => openTab(name));
  d3.select("#progress").text(`${state.settled.length.toLocaleString("en")} decided, ${queue.length.toLocaleString("en")} to go`);

  const root = d3.select("#list");
  const hadFocus = root.node().contains(document.activeElement);
  root.selectChildren().remove();
  if (tab === "Unfit") return root.selectAll("li").data(state.misfits).join("li").attr("class", "notice").text((misfit) => misfit);
  const [items, describe, empty] = lists[tab];
  const buttons = root.selectAll("li").data(items.slice(0, LISTED).map(describe)).join("li").append("button")
    .attr("aria-current", ([node]) => node === chosen).property("disabled", ([node]) => state.gone.has(node)).on("click", (_, [node]) => choose(node));
  buttons.append("span").classed("invented", ([node]) => state.invented.has(node)).text(([node]) => labels[node]);
  buttons.append("span").attr("class", "hint").text(([, detail]) => detail);
  const rest = items.length > LISTED ? `And ${(items.length - LISTED).toLocaleString("en")} more.` : !items.length && empty;
  if (rest) root.append("li").attr("class", "hint").text(rest);
  const current = buttons.filter(([node]) => node === chosen).node();
  if (hadFocus) current?.focus();
  return current?.scrollIntoView({ block: "nearest" });
}
