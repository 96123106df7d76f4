// The report: joins the graph, the evidence panel and the figures.
"use strict";

(() => {
  const { terms, arcs, matrix, curve } = DATA;
  const evidence = NSC.evidence(d3.select("#evidence"), go);
  const describe = ({ parent, child, score, confidence }) =>
    `${terms[parent].label} > ${terms[child].label}\nscore ${NSC.number(score)}${confidence == null ? "" : `, confidence ${NSC.percent(confidence)}`}`;
  const graph = NSC.graph(document.getElementById("graph"), {
    nodes: terms,
    arcs: arcs.map((arc) => ({ ...arc, title: describe(arc) })),
    onNode: evidence.showTerm,
    onArc: evidence.showArc,
    onClear: evidence.showStart,
  });
  NSC.saveButton(graph.exports, "DOT", "graph.dot", () => new Blob([DATA.dot], { type: "text/vnd.graphviz" }));
  NSC.saveButton(graph.exports, "Turtle", "graph.ttl", () => new Blob([DATA.turtle], { type: "text/turtle" }));
  evidence.showStart();

  function go(target) {
    const isTerm = "node" in target;
    (isTerm ? [target.node] : [arcs[target.arc].parent, arcs[target.arc].child]).forEach(graph.reveal);
    graph.select(target);
    if (isTerm) evidence.showTerm(target.node);
    else evidence.showArc(target.arc);
  }

  const places = new Map(matrix.terms.map((term, place) => [term, place]));
  function drawMatrix(enlarged) {
    d3.select("#matrix .chart").remove();
    d3.select("#enlarge").attr("aria-pressed", enlarged).on("click", () => drawMatrix(!enlarged));
    NSC.matrix(d3.select("#matrix .matrix"), {
      labels: matrix.terms.map((term) => terms[term].label),
      values: matrix.values,
      dots: arcs.filter((arc) => arc.kind !== "miss" && places.has(arc.parent) && places.has(arc.child))
        .map((arc) => [places.get(arc.parent), places.get(arc.child)]),
      enlarged,
      onCell: (row, column) => {
        const [parent, child] = [matrix.terms[row], matrix.terms[column]];
        const arc = arcs.findIndex((other) => other.parent === parent && other.child === child);
        go(arc < 0 ? { node: child } : { arc });
        document.getElementById("evidence").scrollIntoView({ block: "nearest" });
      },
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
