// The side panel: the evidence for one pair or one term.
"use strict";

/** `side` is the panel's `NSC.sidePanel`. `go` takes {term}, {parent, child} or null, and moves the whole page there. */
NSC.evidence = (panel, side, pairs, go) => {
  const { terms, arcs, rivals, clouds, heuristic, by } = DATA;
  const { hint, section } = NSC;
  const VERDICTS = { hit: "✓ in the gold", extra: "✗ not in the gold", miss: "in the gold, but not drawn", unjudged: "the gold does not judge it" };
  const SOURCES = { frames: "frames", members: "the term and its members", corpus: "the corpus", states: "your activations", image: "images", audio: "sounds" };
  const SCORE_PARTS = { head: "the output head", conceptor: "the conceptors", constant: "a constant" };
  const FIRST_LISTED = 8;
  const [drawn, missed] = [false, true].map((miss) => arcs.filter((arc) => (arc.kind === "miss") === miss));
  const [above, below] = [d3.group(drawn, (arc) => arc.child), d3.group(drawn, (arc) => arc.parent)];
  const byChild = d3.group(pairs, (pair) => pair.child);
  const why = NSC.why({ terms, by, candidates: (child) => byChild.get(child) ?? [], parentsOf: (child) => above.get(child)?.map((arc) => arc.parent) ?? [] });
  const measure = by !== "score" && pairs[0]?.probability != null ? "probability" : by;
  const measureName = { probability: "Probability", odds: "Log-odds", gain: "Gain", score: "Score" }[measure];
  const format = (value) => (value != null && measure === "probability" ? NSC.probability(value) : NSC.number(value));
  const strength = (arc) => {
    const pair = why.find(arc.parent, arc.child);
    return pair?.score == null && !pair?.given ? null : pair[measure];
  };
  const pairLink = ({ parent, child }, link) => ({ link, action: () => go({ parent, child }) });
  const rivalLink = (pair, _, isDrawn) => pairLink(pair, terms[pair.parent].label + (isDrawn ? " (drawn)" : ""));

  const unfolded = new Set();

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
    const arc = [...arcs, ...rivals].find((one) => one.parent === parent && one.child === child) ?? {};
    const ends = [parent, child];
    const labels = ends.map((node) => terms[node].label);
    const title = side.head();
    ends.forEach((node, i) => {
      if (i) title.append("span").text(" > ");
      title.append("button").attr("class", "link").text(labels[i]).on("click", () => go({ term: node }));
    });
    const absent = DATA.allPairs ? "the pair was not on the shortlist" : "the pair is not among the likeliest, which this page keeps";
    panel.append("p").attr("class", "verdict").text(why.sentence(parent, child, absent));
    const chips = [VERDICTS[arc.kind], arc.confidence != null && `drawn in ${NSC.percent(arc.confidence)} of resampled runs`,
      ...ends.map((node) => terms[node].proposed && `NSC invented “${terms[node].label}”`)].filter(Boolean);
    if (chips.length) panel.append("p").selectAll("span").data(chips).join("span").attr("class", "chip").text((text) => text);

    why.parts(panel, parent, child);
    const score = why.find(parent, child)?.score;
    if (by === "score") showScore(panel, arc, score);
    if (arc.spectrum || arc.nesting) {
      showNesting(arc);
      const rival = (drawn.includes(arc) ? rivals : drawn).find((one) => one.child === child);
      if (rival) showNesting(rival, "rival-");
    }
    candidates(child, parent);
    why.words(panel, [[child, "up", parent], [parent, "down", child]]);
    why.quotes(panel, parent, child);

    const rest = panel.append("details");
    rest.append("summary").text(by === "odds" ? "Figures that did not decide" : "More figures");
    if (by === "odds") showScore(rest, arc, score);
    if (arc.unlike) hint(rest, "The corpus lacks one of these terms, so their clouds cannot be drawn together.");
    if (arc.points) {
      chart(rest, "clouds", "Both clouds", "The first two principal components. Point at a state for its context.",
        (part) => NSC.scatter(part, ends.flatMap((node, i) => points(node, arc.points[i], () => i)), labels));
    }
    ends.forEach((node, i) => {
      const cloud = clouds[node];
      if (cloud?.contexts.length && !cloud.members) contexts(section(rest, "contexts", `Typical of ${labels[i]}`), cloud, cloud.senses[0].typical);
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
    const help = by === "odds" && "A score says whether one term lies anywhere above the other, and not which is the parent.";
    NSC.table(section(parent, "facts", "The pair's score", help), null, rows);
  }

  /** A pair's clouds and spectrum, in sections whose names begin with `prefix`. */
  function showNesting({ parent, child, nesting, spectrum }, prefix = "") {
    const labels = [parent, child].map((node) => terms[node].label);
    const whose = prefix ? `Rival ${NSC.shorten(labels[0], 12)}:` : "The";
    if (nesting) {
      const names = [parent, child].map((node) => [terms[node].label, ...clouds[node].members.map(([word]) => word)]);
      const help = `Each term with its members, and its conceptor as an ellipse. Left to right is the main direction of ${labels[1]}. A parent's ellipse should hold its child's.`;
      chart(panel, `${prefix}nesting`, `${whose} clouds`, prefix ? null : help, (part) => NSC.nesting(part, nesting, names));
    }
    if (!spectrum) return;
    const title = `${whose} spectrum`;
    if (!spectrum.count) hint(section(panel, `${prefix}spectrum`, title), "The two conceptors are equal.");
    else {
      const help = prefix ? "" : "The parent's conceptor less the child's: above 0, the parent's cloud is wider. ";
      chart(panel, `${prefix}spectrum`, title, help + spectrum.working, (part) => NSC.spectrum(part, spectrum, labels));
    }
  }

  /** A table of arcs, the strongest first or last. A long one opens at a click. */
  function listArcs(name, title, list, text, direction = -1) {
    if (!list?.length) return;
    // Without probabilities, how sure an arc is shows in how often resampling keeps it.
    const byConfidence = direction > 0 && measure !== "probability" && list.every((arc) => arc.confidence != null);
    const sorted = d3.sort(list, (arc) => byConfidence && arc.confidence, (arc) => (strength(arc) == null ? Infinity : direction * strength(arc)));
    const part = section(panel, name, `${title} (${list.length.toLocaleString("en")})`);
    const key = `${side.address()} ${name}`;
    const fill = (count) => NSC.table(part, ["Arc", byConfidence ? "Confidence" : measureName], sorted.slice(0, count)
      .map((arc) => [pairLink(arc, text(arc)), { number: byConfidence ? NSC.percent(arc.confidence) : format(strength(arc)) }]));
    const table = fill(unfolded.has(key) ? Infinity : FIRST_LISTED);
    if (table.selectAll("tbody tr").size() === list.length) return;
    const more = part.append("button").attr("class", "link").text(`Show all ${list.length.toLocaleString("en")}`).on("click", () => {
      unfolded.add(key);
      for (const old of [table, more]) old.remove();
      fill(Infinity).selectAll("button").nodes()[FIRST_LISTED].focus();
    });
  }
  const whole = (arc) => `${terms[arc.parent].label} > ${terms[arc.child].label}`;

  /** The names of a cloud's parts, and a sentence about them. */
  function groups(term, senses) {
    if (["frames", "members"].includes(term.source)) return [[term.label], "Senses need a corpus."];
    if (senses.length === 1) return [[term.label], "They show one sense."];
    return [senses.map((sense, i) => `sense ${i + 1} (${NSC.percent(sense.share)})`), `They split into ${senses.length} senses.`];
  }

  function showTerm(node) {
    const [term, cloud] = [terms[node], clouds[node]];
    side.head().text(term.label);
    why.facts(panel, node);
    if (term.definition) panel.append("p").attr("dir", "auto").text(term.definition);
    candidates(node);
    listArcs("children", "Children", below.get(node), (arc) => terms[arc.child].label);
    listArcs("misses", "Missed arcs", missed.filter((arc) => arc.parent === node || arc.child === node), whole);
    why.words(panel, [[node, "up"], [node, "down"]]);
    if (!cloud) return;
    if (cloud.members) {
      section(panel, "members", "Members", cloud.members.length ? "The words that are taken to be its kinds, with their weights." : "No word is taken to be a kind of it.")
        .append("p").selectAll("span").data(cloud.members).join("span").attr("class", "chip").text(([word, weight]) => `${word} ${weight.toFixed(2)}`);
    }
    const [names, found] = groups(term, cloud.senses);
    const some = cloud.labels.length < cloud.count ? `${cloud.labels.length} of its` : "Its";
    const help = `${some} ${cloud.count.toLocaleString("en")} states from ${SOURCES[term.source] ?? "the model"}, on their first two principal components. ${found}`;
    chart(panel, "cloud", "Cloud", help, (part) => NSC.scatter(part, points(node, cloud.points, (i) => cloud.labels[i]), names));
    if (cloud.contexts.length && !cloud.members) cloud.senses.forEach((sense, i) => contexts(section(panel, "contexts", `Typical of ${names[i]}`), cloud, sense.typical));
  }

  function showStart() {
    side.head(false).text("Evidence");
    hint(panel, drawn.length ? "Click an arc to see why it was drawn, or a term for its candidate parents." : "No arc was worth drawing. Click a term for its candidate parents.");
    listArcs("doubtful", "Arcs, the least sure first", drawn.filter((arc) => !why.find(arc.parent, arc.child)?.given), whole, 1);
    const unplaced = d3.range(terms.length).filter((node) => terms[node].isNew && !above.has(node));
    if (unplaced.length) {
      const rows = unplaced.map((term) => [{ link: terms[term].label, action: () => go({ term }) }]);
      NSC.table(section(panel, "unplaced", `No good parent (${rows.length.toLocaleString("en")})`), null, rows);
    }
    listArcs("extras", "Drawn, but not in the gold", drawn.filter((arc) => arc.kind === "extra"), whole);
    listArcs("misses", "In the gold, but missed", missed, whole);
  }

  return { showPair, showTerm, showStart, strength, format, measure, measureName };
};
