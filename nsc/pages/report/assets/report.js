// The report: joins the graph, the evidence panel and the figures.
"use strict";

(() => {
  const { terms, arcs, matrix, curve } = DATA;
  const panel = d3.select("#evidence");
  const labels = terms.map((term) => term.label);
  const side = NSC.sidePanel(panel, { draw, close: () => go(null) });
  const evidence = NSC.evidence(panel, side, NSC.pairRows(DATA.pairs), go);
  const probable = evidence.measure === "probability";
  const describe = (arc) => {
    const value = evidence.strength(arc);
    const figure = value == null ? "not scored" : `${evidence.measureName.toLowerCase()} ${evidence.format(value)}`;
    return `${terms[arc.parent].label} > ${terms[arc.child].label}\n${figure}`;
  };
  const graph = NSC.graph(document.getElementById("graph"), {
    nodes: terms.map(({ label, proposed, isNew }) => ({ label, isNew, ...(proposed && { classes: "proposed", title: `${label}\ninvented by NSC` }) })),
    arcs: arcs.map((arc) => ({ ...arc, title: describe(arc), confidence: probable && arc.kind !== "miss" ? evidence.strength(arc) : arc.confidence })),
    thickness: probable ? "more probable" : "more confident",
    onNode: (term) => show({ term }),
    onArc: (arc) => show(arcs[arc]),
    onClear: () => show(null),
  });
  NSC.saveButton(graph.exports, "DOT", "graph.dot", () => new Blob([DATA.dot], { type: "text/vnd.graphviz" }));
  NSC.saveButton(graph.exports, "Turtle", "graph.ttl", () => new Blob([DATA.turtle], { type: "text/turtle" }));

  /** Open the panel of a {term}, a {parent, child} or nothing. */
  function show(subject) {
    side.show(NSC.addressOf(subject, labels), { returning: !subject });
    if (subject) panel.select("h2").node().scrollIntoView({ block: "nearest" });
  }

  /** The same for a subject that was chosen outside the graph, which may be out of sight. */
  function go(subject) {
    reveal(subject);
    show(subject);
    if (subject) panel.node().scrollIntoView({ block: "nearest" });
  }

  function reveal(subject) {
    graph.reveal(...[subject?.term, subject?.child, subject?.parent].filter((node) => node != null));
  }

  function draw(address, following) {
    const subject = NSC.subjectOf(address, labels);
    const arc = arcs.findIndex(({ parent, child }) => parent === subject?.parent && child === subject?.child);
    if (following) reveal(subject);
    graph.select(subject && (arc < 0 ? { node: subject.term ?? subject.child } : { arc }));
    if (!subject) evidence.showStart();
    else if ("term" in subject) evidence.showTerm(subject.term);
    else evidence.showPair(subject.parent, subject.child);
  }
  side.follow();

  const places = new Map(matrix.map((term, place) => [term, place]));
  const values = d3.cross(matrix, matrix, (parent, child) => evidence.strength({ parent, child }));
  function drawMatrix(enlarged) {
    d3.select("#matrix .chart").remove();
    d3.select("#enlarge").attr("aria-pressed", enlarged).on("click", () => drawMatrix(!enlarged));
    NSC.matrix(d3.select("#matrix .matrix"), {
      labels: matrix.map((term) => terms[term].label),
      values,
      measure: evidence.measureName,
      format: evidence.format,
      range: probable ? [0, 1] : null,
      dots: arcs.filter((arc) => arc.kind !== "miss" && places.has(arc.parent) && places.has(arc.child))
        .map((arc) => [places.get(arc.parent), places.get(arc.child)]),
      enlarged,
      onCell: (row, column) => go(row === column ? { term: matrix[row] } : { parent: matrix[row], child: matrix[column] }),
    });
  }
  if (matrix.length) {
    drawMatrix(false);
    NSC.exportButtons(d3.select("#matrix .card-head").node(), () => d3.select("#matrix .chart").node(), "scores");
  }

  if (curve) {
    const panels = curve.columns.map(({ name, values }) => ({ title: name, series: [{ x: curve.steps, y: values }] }));
    const svg = NSC.lines(d3.select("#curve"), panels, { label: "The objective and its terms at each step", axis: "step", rowHeight: 124 });
    NSC.exportButtons(d3.select("#curve .card-head").node(), () => svg.node(), "annealing");
  }
})();
