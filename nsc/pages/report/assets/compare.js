// The comparison: two chosen runs overlaid, what changed between them, and how all runs agree.
"use strict";

(() => {
  const { terms, arcs, agreements, layers } = DATA;
  const LISTED = 200;
  const AT_FIRST = { from: 1, to: 2, overlay: "two", measure: "spearman" };
  const KINDS = {
    kept: { label: "in both", colour: "ink-soft" },
    gained: { label: "gained", colour: "series-1", mark: "plus" },
    lost: { label: "lost", colour: "series-2", dash: "6 3", mark: "minus", ghost: true },
    apart: { label: "to a term that one run lacks", colour: "line-strong", dash: "1 4" },
    all: { label: "in every run", colour: "ink-soft" },
    most: { label: "in half or more", colour: "series-1", dash: "7 3" },
    few: { label: "in fewer", colour: "series-2", dash: "1 4", mark: "ring", ghost: true },
  };
  const runs = DATA.runs.map((run, i) => ({
    ...run,
    name: `${i + 1}: ${run.label}`,
    terms: new Set(run.terms),
    drawn: new Map(d3.zip(run.drawn, run.confidence)),
  }));
  const panel = d3.select("#changes");
  const side = NSC.sidePanel(panel, { draw, close: () => show(null) });
  const choices = [d3.select("#first"), d3.select("#second")];
  const everything = d3.select("#overlay-all");
  const measure = d3.select("#agreement select");
  const chosen = () => choices.map((choice) => +choice.property("value"));
  const between = (i, j) => agreements.find(({ first, second }) => first === Math.min(i, j) && second === Math.max(i, j));
  const spell = ({ parent, child }) => `${terms[parent]} > ${terms[child]}`;
  const has = (run, { parent, child }) => run.terms.has(parent) && run.terms.has(child);
  const hint = (parent, text) => parent.append("p").attr("class", "hint").text(text);
  const named = (some) => some.map((run) => `Run ${run.name}`);
  let [graph, shown, present, drawn] = [null, [], [], {}];

  function changes(before, after) {
    return arcs.map((arc, index) => {
      const [was, is] = [before.drawn.has(index), after.drawn.has(index)];
      const change = was && is ? "kept" : is ? "gained" : "lost";
      return (was || is) && { ...arc, index, kind: has(before, arc) && has(after, arc) ? change : "apart" };
    }).filter(Boolean);
  }

  function consensus() {
    return arcs.map((arc, index) => {
      const count = d3.sum(runs, (run) => run.drawn.has(index));
      const kind = count === runs.length ? "all" : 2 * count >= runs.length ? "most" : "few";
      return { ...arc, index, kind, confidence: count / runs.length, title: `${spell(arc)}\nin ${count} of ${runs.length} runs` };
    });
  }

  /** Name the menus' choices and a {term}, a {parent, child} or nothing in the address, and draw that. */
  function show(subject) {
    const [from, to] = chosen().map((run) => run + 1);
    const menus = { from, to, overlay: everything.property("checked") ? "all" : "two", measure: measure.property("value") };
    const changed = Object.entries(menus).filter(([key, value]) => value !== AT_FIRST[key]);
    side.show(NSC.addressOf(subject, terms, Object.fromEntries(changed)), { returning: !subject });
  }

  function list(name, title, listed, note) {
    const part = panel.append("section").attr("data-part", name);
    part.append("h3").text(`${title} (${listed.length})`);
    if (listed.length > LISTED) hint(part, `The first ${LISTED}; the graph has them all.`);
    const visit = (arc) => () => {
      graph.reveal(...d3.reverse(arc.ends));
      show(arc);
    };
    NSC.table(part, null, listed.slice(0, LISTED).map((arc) => [
      { link: spell(arc), action: visit(arc) },
      { number: [note(arc), arc.gold && "✓ gold"].filter(Boolean).join(", ") },
    ]));
  }

  function showChanges() {
    const ofKind = (kind) => shown.filter((arc) => arc.kind === kind);
    if (everything.property("checked")) {
      side.head(false).text("All runs");
      hint(panel, `${ofKind("all").length} arcs are in every run.`);
      list("some", "In some runs", d3.sort([...ofKind("most"), ...ofKind("few")], (arc) => -arc.confidence), (arc) => `${Math.round(arc.confidence * runs.length)} of ${runs.length}`);
      return;
    }
    const [first, second] = chosen();
    side.head(false).text(`From run ${first + 1} to run ${second + 1}`);
    const shared = between(first, second)?.shared_terms ?? runs[first].terms.size;
    hint(panel, `${ofKind("kept").length} arcs are kept, among ${shared} shared terms.`);
    for (const [kind, other, title] of [["gained", "lost", "Gained"], ["lost", "gained", "Lost"]]) {
      const opposite = new Set(ofKind(other).map(({ parent, child }) => `${child},${parent}`));
      list(kind, title, ofKind(kind), ({ parent, child }) => opposite.has(`${parent},${child}`) && "reversed");
    }
  }

  function showArc(arc) {
    side.head().text(spell(arc));
    if (arc.gold) panel.append("span").attr("class", "chip").text("✓ in the gold");
    const state = (run) => {
      if (!run.drawn.has(arc.index)) return has(run, arc) ? "no" : "lacks a term";
      return run.drawn.get(arc.index) == null ? "yes" : `yes, ${NSC.percent(run.drawn.get(arc.index))}`;
    };
    NSC.table(panel, ["Run", "Drawn", "Score"], runs.map((run) => [run.name, state(run), { number: NSC.number(run.scores[arc.index]) }])).classed("by-run", true);
    hint(panel, "A percentage is the arc's confidence. Each heuristic scores on its own scale.");
  }

  function showTerm(term) {
    side.head().text(terms[term]);
    const parents = (run) => arcs.filter((arc, index) => arc.child === term && run.drawn.has(index)).map((arc) => terms[arc.parent]);
    NSC.table(panel, ["Run", "Parents"], runs.map((run) => [run.name, run.terms.has(term) ? parents(run).join(", ") || "none" : "not in this run"])).classed("by-run", true);
  }

  function drawScores([first, second]) {
    const [a, b] = [runs[first], runs[second]];
    const points = DATA.sample.map(([parent, child], i) => ({ x: a.sample[i], y: b.sample[i], title: spell({ parent, child }) }))
      .filter(({ x, y }) => x != null && y != null);
    const found = between(first, second);
    const text = found?.pairs
      ? `Rank correlation ${found.spearman?.toFixed(2) ?? "undefined"} over ${found.pairs.toLocaleString("en")} ordered pairs, of which ${points.length.toLocaleString("en")} are drawn.`
      : found ? "These two runs scored no pair in common." : "Choose two different runs.";
    d3.select("#scores .hint").text(text);
    d3.select("#scores .chart").remove();
    NSC.scoreScatter(d3.select("#scores"), points, [a.name, b.name]);
  }

  function drawGraph() {
    const all = everything.property("checked");
    const pair = chosen().map((i) => runs[i]);
    present = d3.sort(d3.union(...(all ? runs : pair).map((run) => run.terms)));
    const places = new Map(present.map((term, place) => [term, place]));
    shown = (all ? consensus() : changes(...pair)).map((arc) => ({ ...arc, ends: [places.get(arc.parent), places.get(arc.child)] }));
    graph = NSC.graph(document.getElementById("graph"), {
      name: "comparison",
      nodes: present.map((term) => ({ label: terms[term] })),
      arcs: shown.map((arc) => ({ ...arc, parent: arc.ends[0], child: arc.ends[1] })),
      kinds: KINDS,
      thickness: "in more runs",
      onArc: (place) => show(shown[place]),
      onNode: (place) => show({ term: present[place] }),
      onClear: () => show(null),
    });
    const title = all ? "The arcs of all runs" : `Arcs gained and lost from run ${chosen()[0] + 1} to run ${chosen()[1] + 1}`;
    graph.exports.replaceChildren();
    NSC.exportButtons(graph.exports, () => NSC.captioned(graph.figure(), title, named(all ? runs : pair)), "comparison");
    drawScores(chosen());
  }

  function drawAgreement() {
    d3.select("#agreement .chart").remove();
    const key = measure.property("value");
    NSC.agreementGrid(d3.select("#agreement .scroll"), runs.map((run) => run.label), (i, j) => between(i, j)[key], key === "spearman" ? -1 : 0, (i, j) => {
      choose(i, j);
      document.querySelector(".workbench").scrollIntoView({ block: "nearest" });
    });
  }

  function choose(...pair) {
    choices.forEach((choice, i) => choice.property("value", pair[i]));
    everything.property("checked", false);
    show(null);
  }

  /** Set the menus from the address, and draw again what they have changed. */
  function draw(address, following) {
    const set = (menu, value, fallback) => menu.property("value", value).property("value", menu.property("value") || fallback);
    ["from", "to"].forEach((key, i) => set(choices[i], address.get(key) - 1, AT_FIRST[key] - 1));
    set(measure, address.get("measure"), AT_FIRST.measure);
    everything.property("checked", address.get("overlay") === "all");
    const now = { runs: `${[chosen(), everything.property("checked")]}`, measure: measure.property("value") };
    if (now.runs !== drawn.runs) drawGraph();
    if (now.measure !== drawn.measure) drawAgreement();
    drawn = now;

    const subject = NSC.subjectOf(address, terms);
    const isIt = ({ parent, child }) => parent === subject?.parent && child === subject?.child;
    const [node, arc] = [present.indexOf(subject?.term), shown.findIndex(isIt)];
    if (following) graph.reveal(...(node >= 0 ? [node] : d3.reverse(shown[arc]?.ends ?? [])));
    graph.select(node >= 0 ? { node } : arc >= 0 ? { arc } : null);
    if (node >= 0) showTerm(subject.term);
    else if (arc >= 0) showArc(shown[arc]);
    else showChanges();
  }

  for (const choice of choices) {
    choice.on("change", () => choose(...chosen())).selectAll("option").data(runs).join("option").attr("value", (_, i) => i).text((run) => run.name);
  }
  everything.on("change", () => show(null));
  measure.on("change", () => show(NSC.subjectOf(side.address(), terms)));
  side.follow();
  if (layers) NSC.lines(d3.select("#layers"), layers.panels, { label: "Each metric at each layer", axis: "layer", names: layers.names, width: 440, rowHeight: 150 });
  const captions = {
    agreement: () => [`Agreement between runs. ${measure.node().selectedOptions[0].text}`, named(runs)],
    scores: () => ["Each pair's score in two runs", [d3.select("#scores .hint").text(), ...named(chosen().map((i) => runs[i]))]],
    ...(layers && { layers: () => ["Metrics by layer", named(runs)] }),
  };
  for (const [name, caption] of Object.entries(captions)) {
    NSC.exportButtons(d3.select(`#${name} .card-head`).node(), () => NSC.captioned(d3.select(`#${name} .chart`).node(), ...caption()), name);
  }
})();
