// The report: joins the graph, the evidence panel and the figures.
"use strict";

(() => {
  const { terms, arcs, matrix, curve } = DATA;
  const panel = d3.select("#evidence");
  const evidence = NSC.evidence(panel, NSC.pairRows(DATA.pairs), go);
  const probable = evidence.measure === "probability";
  const describe = (arc) => {
    const value = evidence.strength(arc);
    const figure = value == null ? "not scored" : `${evidence.measureName.toLowerCase()} ${(probable ? NSC.probability : NSC.number)(value)}`;
    return `${terms[arc.parent].label} > ${terms[arc.child].label}\n${figure}`;
  };
  const graph = NSC.graph(document.getElementById("graph"), {
    nodes: terms.map(({ label, proposed }) => (proposed ? { label, classes: "proposed", title: `${label}\ninvented by NSC` } : { label })),
    arcs: arcs.map((arc) => ({ ...arc, title: describe(arc), confidence: probable && arc.kind !== "miss" ? evidence.strength(arc) : arc.confidence })),
    thickness: probable ? "more probable" : "more confident",
    onNode: (node) => show({ node }),
    onArc: (arc) => show(arcs[arc]),
    onClear: () => show(null),
  });
  NSC.saveButton(graph.exports, "DOT", "graph.dot", () => new Blob([DATA.dot], { type: "text/vnd.graphviz" }));
  NSC.saveButton(graph.exports, "Turtle", "graph.ttl", () => new Blob([DATA.turtle], { type: "text/turtle" }));

  /** Open the panel of a term, a pair or nothing, and name it in the address. */
  function show(target) {
    const ends = target && ("node" in target ? { term: target.node } : { parent: target.parent, child: target.child });
    const address = new URLSearchParams(Object.entries(ends ?? {}).map(([end, node]) => [end, terms[node].label]));
    if (location.protocol !== "blob:" && window.top === window) history.replaceState(null, "", `#${address}`);
    if (!target) return evidence.showStart();
    if ("node" in target) evidence.showTerm(target.node);
    else evidence.showPair(target.parent, target.child);
    return panel.select("h2").node().scrollIntoView({ block: "nearest" });
  }

  function go(target) {
    const arc = arcs.findIndex(({ parent, child }) => parent === target?.parent && child === target?.child);
    if (target) ("node" in target ? [target.node] : [target.parent, target.child]).forEach((node) => graph.reveal(node));
    graph.select(target && (arc < 0 ? { node: target.node ?? target.child } : { arc }));
    show(target);
    if (target) panel.node().scrollIntoView({ block: "nearest" });
  }

  function followAddress() {
    const address = new URLSearchParams(location.hash.slice(1));
    const [node, parent, child] = ["term", "parent", "child"].map((end) => terms.findIndex(({ label }) => label === address.get(end)));
    go(node >= 0 ? { node } : parent >= 0 && child >= 0 && parent !== child ? { parent, child } : null);
  }
  followAddress();
  d3.select(window).on("hashchange", followAddress).on("keydown", (event) => {
    const typing = event.target.matches("input") && event.target.value;
    if (event.key === "Escape" && !typing && !document.querySelector("dialog")) go(null);
  });

  const places = new Map(matrix.map((term, place) => [term, place]));
  const values = d3.cross(matrix, matrix, (parent, child) => evidence.strength({ parent, child }));
  function drawMatrix(enlarged) {
    d3.select("#matrix .chart").remove();
    d3.select("#enlarge").attr("aria-pressed", enlarged).on("click", () => drawMatrix(!enlarged));
    NSC.matrix(d3.select("#matrix .matrix"), {
      labels: matrix.map((term) => terms[term].label),
      values,
      measure: evidence.measureName,
      range: probable ? [0, 1] : null,
      dots: arcs.filter((arc) => arc.kind !== "miss" && places.has(arc.parent) && places.has(arc.child))
        .map((arc) => [places.get(arc.parent), places.get(arc.child)]),
      enlarged,
      onCell: (row, column) => go(row === column ? { node: matrix[row] } : { parent: matrix[row], child: matrix[column] }),
    });
  }
  drawMatrix(false);
  NSC.exportButtons(d3.select("#matrix .card-head").node(), () => d3.select("#matrix .chart").node(), "scores");

  if (curve) {
    const panels = curve.columns.map(({ name, values }) => ({ title: name, series: [{ x: curve.steps, y: values }] }));
    const svg = NSC.lines(d3.select("#curve"), panels, { label: "The objective and its terms at each step", axis: "step", rowHeight: 124 });
    NSC.exportButtons(d3.select("#curve .card-head").node(), () => svg.node(), "annealing");
  }
})();
