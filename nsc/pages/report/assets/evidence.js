// The side panel: the evidence for one pair or one term.
"use strict";

/** `go` takes {node}, {parent, child} or null, and moves the whole page there. */
NSC.evidence = (panel, pairs, go) => {
  const { terms, arcs, clouds, heuristic, by } = DATA;
  const { hint, section } = NSC;
  const VERDICTS = { hit: "✓ in the gold", extra: "✗ not in the gold", miss: "in the gold, but not drawn", unjudged: "the gold does not judge it" };
  const SOURCES = { frames: "frames", corpus: "the corpus", states: "your activations", image: "images", audio: "sounds" };
  const SCORE_PARTS = { head: "the model's word predictions (head)", conceptor: "the conceptors", constant: "a constant" };
  const FIRST_LISTED = 8;
  const [drawn, missed] = [false, true].map((miss) => arcs.filter((arc) => (arc.kind === "miss") === miss));
  const [above, below] = [d3.group(drawn, (arc) => arc.child), d3.group(drawn, (arc) => arc.parent)];
  const byChild = d3.group(pairs, (pair) => pair.child);
  const why = NSC.why({ terms, by, candidates: (child) => byChild.get(child) ?? [], parentsOf: (child) => above.get(child)?.map((arc) => arc.parent) ?? [] });
  const measure = by !== "score" && pairs[0]?.probability != null ? "probability" : by;
  const measureName = { probability: "Probability", odds: "Log-odds", gain: "Gain", score: "Score" }[measure];
  const strength = (arc) => {
    const pair = why.find(arc.parent, arc.child);
    return pair?.score == null && !pair?.given ? null : pair[measure];
  };
  const pairLink = ({ parent, child }, link) => ({ link, action: () => go({ parent, child }) });
  const rivalLink = (pair, _, isDrawn) => pairLink(pair, terms[pair.parent].label + (isDrawn ? " (drawn)" : ""));

  /** Empty the panel, and give its heading. */
  function open(closable = true) {
    NSC.hideTip();
    const hadFocus = panel.node().contains(document.activeElement);
    panel.selectChildren().remove();
    panel.property("scrollTop", 0).classed("open", closable);
    const head = panel.append("div").attr("class", "card-head panel-head");
    const title = head.append("h2").attr("tabindex", -1);
    if (hadFocus) title.node().focus({ preventScroll: true });
    // MLflow's frame has no address that could be shared.
    if (closable && location.protocol !== "blob:" && location.hash) head.append("a").attr("href", location.hash).attr("title", "A link to this panel").text("Link");
    if (closable) head.append("button").attr("class", "quiet").attr("title", "Close (Esc)").text("Close").on("click", () => go(null));
    return title;
  }

  function chart(parent, name, title, help, draw) {
    const part = section(parent, name, title, help);
    const svg = draw(part);
    NSC.exportButtons(part.select(".card-head").node(), () => svg.node(), name);
  }

  function points(node, flat, series) {
    return d3.range(flat.length / 2).map((i) => ({
      x: flat[2 * i],
      y: flat[2 * i + 1],
      series: series(i),
      title: clouds[node].contexts[i]?.join("") ?? terms[node].label,
    }));
  }

  function contexts(part, cloud, rows) {
    const pictured = rows.filter((row) => cloud.thumbnails[row]);
    if (pictured.length) {
      const name = (row) => cloud.contexts[row].join("");
      part.append("div").attr("class", "thumbnails").selectAll("img").data(pictured).join("img")
        .attr("src", (row) => cloud.thumbnails[row]).attr("alt", name).attr("title", name);
    }
    const items = part.append("ul").attr("class", "contexts").selectAll("li")
      .data(rows.filter((row) => !cloud.thumbnails[row]).map((row) => cloud.contexts[row])).join("li").attr("dir", "auto");
    items.append("span").text(([before]) => before);
    items.filter(([, word]) => word).append("mark").text(([, word]) => word);
    items.append("span").text(([, , after]) => after);
  }

  function candidates(child, current) {
    why.rivals(panel, child, current, rivalLink);
    const others = terms.map((term, node) => ({ ...term, node })).filter(({ node }) => node !== child);
    NSC.picker(panel, "Try another parent", others, ({ node }) => go({ parent: node, child }));
  }

  function showPair(parent, child) {
    const arc = arcs.find((one) => one.parent === parent && one.child === child) ?? {};
    const ends = [parent, child];
    const labels = ends.map((node) => terms[node].label);
    const title = open();
    ends.forEach((node, i) => {
      if (i) title.append("span").text(" > ");
      title.append("button").attr("class", "link").text(labels[i]).on("click", () => go({ node }));
    });
    const absent = DATA.allPairs ? "the pair was not on the shortlist" : "the pair is not among the likeliest, which this page keeps";
    panel.append("p").attr("class", "verdict").text(why.sentence(parent, child, absent));
    const chips = [VERDICTS[arc.kind], arc.confidence != null && `drawn in ${NSC.percent(arc.confidence)} of resampled runs`,
      ...ends.map((node) => terms[node].proposed && `NSC invented “${terms[node].label}”`)].filter(Boolean);
    if (chips.length) panel.append("p").selectAll("span").data(chips).join("span").attr("class", "chip").text((text) => text);

    why.parts(panel, parent, child);
    const score = why.find(parent, child)?.score;
    if (by !== "odds") showScore(panel, arc, score);
    if (arc.spectrum) showSpectrum(arc, labels);
    candidates(child, parent);
    why.words(panel, [[child, "up", parent], [parent, "down", child]]);
    why.quotes(panel, parent, child);

    const rest = panel.append("details");
    rest.append("summary").text("Figures that did not decide");
    if (by === "odds") showScore(rest, arc, score);
    if (arc.unlike) hint(rest, "The corpus lacks one of these terms, so their clouds cannot be drawn together.");
    if (arc.points) {
      chart(rest, "clouds", "Both clouds", "The first two principal components. Point at a state for its context.",
        (part) => NSC.scatter(part, ends.flatMap((node, i) => points(node, arc.points[i], () => i)), labels));
    }
    ends.forEach((node, i) => {
      const cloud = clouds[node];
      if (cloud?.contexts.length) contexts(section(rest, "contexts", `Typical of ${labels[i]}`), cloud, cloud.senses[0].typical);
    });
    if (rest.selectChildren().size() === 1) rest.remove();
  }

  function showScore(parent, arc, score) {
    if (score == null) return;
    const [rows, parts] = [[["Score", score], ["Score of the reverse arc", arc.reverse], ["Relatedness", arc.relatedness], [`Value of ${heuristic}`, arc.order]]
      .filter(([, value]) => value != null).map(([name, value]) => [name, { number: NSC.number(value) }]), Object.entries(arc.parts ?? {})];
    const hundredths = (value) => ({ number: d3.format("+.2f")(value / 100) });
    if (parts.length) rows.push(["That value as log-odds", hundredths(d3.sum(parts, ([, value]) => value))]);
    rows.push(...parts.map(([name, value]) => [`\u2003from ${SCORE_PARTS[name] ?? name}`, hundredths(value)]));
    const help = { odds: "A score says whether one term lies anywhere above the other, and not which is the parent.",
      gain: "The gain comes from the score's lead over its reverse, and from relatedness." }[by];
    NSC.table(section(parent, "facts", "The pair's score", help), null, rows);
  }

  function showSpectrum({ spectrum, order }, labels) {
    const title = "Spectrum of the difference";
    if (!spectrum.count) return hint(section(panel, "spectrum", title), "The two conceptors are equal.");
    const help = [`The parent's conceptor less the child's, by direction. Bars above 0 are directions in which the parent's cloud is wider. From these, and the directions at 0, ${heuristic} reads ${NSC.number(spectrum.value)}.`];
    if (order != null && Math.abs(spectrum.value - order) > 1e-3 * Math.abs(spectrum.value)) help.push("The arc's value takes in more than these two clouds.");
    return chart(panel, "spectrum", title, help.join(" "), (part) => NSC.spectrum(part, spectrum, labels));
  }

  /** A table of arcs, the strongest first or last. A long one opens at a click. */
  function listArcs(name, title, list, text, direction = -1) {
    if (!list?.length) return;
    const sorted = d3.sort(list, (arc) => (strength(arc) == null ? Infinity : direction * strength(arc)));
    const part = section(panel, name, `${title} (${list.length.toLocaleString("en")})`);
    const format = (value) => (value != null && measure === "probability" ? NSC.probability(value) : NSC.number(value));
    const fill = (count) => NSC.table(part, ["Arc", measureName], sorted.slice(0, count).map((arc) => [pairLink(arc, text(arc)), { number: format(strength(arc)) }]));
    const table = fill(FIRST_LISTED);
    if (list.length <= FIRST_LISTED) return;
    const more = part.append("button").attr("class", "link").text(`Show all ${list.length.toLocaleString("en")}`).on("click", () => {
      for (const old of [table, more]) old.remove();
      fill(Infinity).selectAll("button").nodes()[FIRST_LISTED].focus();
    });
  }
  const whole = (arc) => `${terms[arc.parent].label} > ${terms[arc.child].label}`;

  /** The names of a cloud's parts, and a sentence about them. */
  function groups(term, senses) {
    if (term.source === "frames") return [[term.label], "Senses need a corpus."];
    if (senses.length === 1) return [[term.label], "They show one sense."];
    return [senses.map((sense, i) => `sense ${i + 1} (${NSC.percent(sense.share)})`), `They split into ${senses.length} senses.`];
  }

  function showTerm(node) {
    const [term, cloud] = [terms[node], clouds[node]];
    open().text(term.label);
    why.facts(panel, node);
    if (term.definition) panel.append("p").attr("dir", "auto").text(term.definition);
    candidates(node);
    listArcs("children", "Children", below.get(node), (arc) => terms[arc.child].label);
    listArcs("misses", "Missed arcs", missed.filter((arc) => arc.parent === node || arc.child === node), whole);
    why.words(panel, [[node, "up"], [node, "down"]]);
    if (!cloud) return;
    const [names, found] = groups(term, cloud.senses);
    const help = `${cloud.labels.length} of its ${cloud.count.toLocaleString("en")} states from ${SOURCES[term.source] ?? "the model"}, on their first two principal components. ${found}`;
    chart(panel, "cloud", "Cloud", help, (part) => NSC.scatter(part, points(node, cloud.points, (i) => cloud.labels[i]), names));
    if (cloud.contexts.length) cloud.senses.forEach((sense, i) => contexts(section(panel, "contexts", `Typical of ${names[i]}`), cloud, sense.typical));
  }

  function showStart() {
    open(false).text("Evidence");
    hint(panel, drawn.length ? "Click an arc to see why it was drawn, or a term for its candidate parents." : "No arc was worth drawing. Click a term for its candidate parents.");
    listArcs("doubtful", "Arcs, the least sure first", drawn.filter((arc) => !why.find(arc.parent, arc.child)?.given), whole, 1);
    listArcs("extras", "Drawn, but not in the gold", drawn.filter((arc) => arc.kind === "extra"), whole);
    listArcs("misses", "In the gold, but missed", missed, whole);
  }

  return { showPair, showTerm, showStart, strength, measure, measureName };
};
