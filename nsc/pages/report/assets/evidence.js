// The side panel: the evidence for one arc or one term.
"use strict";

/** `go` takes {node} or {arc}, and moves the whole page there. */
NSC.evidence = (panel, go) => {
  const { terms, arcs, clouds, heuristic } = DATA;
  const VERDICTS = { hit: "✓ in the gold", extra: "✗ not in the gold", miss: "in the gold, but not drawn", unjudged: "the gold does not judge it" };
  const SOURCES = { frames: "frames", corpus: "the corpus", states: "your activations", image: "images", audio: "sounds" };
  const LISTED = 50;
  const drawn = arcs.map((arc, index) => ({ ...arc, index })).filter((arc) => arc.kind !== "miss");
  const [above, below] = [d3.group(drawn, (arc) => arc.child), d3.group(drawn, (arc) => arc.parent)];

  const figure = (value) => ({ number: NSC.number(value) });
  const termLink = (node) => ({ link: terms[node].label, action: () => go({ node }) });
  const arcLink = (arc, node) => ({ link: terms[node].label, action: () => go({ arc: arc.index }) });
  const hint = (parent, text) => parent.append("p").attr("class", "hint").text(text);

  function open() {
    NSC.hideTip();
    panel.selectChildren().remove();
    panel.property("scrollTop", 0);
    return panel.append("h2");
  }

  function section(name, title, help) {
    const part = panel.append("section").attr("data-part", name);
    part.append("div").attr("class", "card-head").append("h3").text(title);
    if (help) hint(part, help);
    return part;
  }

  function chart(name, title, help, draw) {
    const part = section(name, title, help);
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
    const parents = new Set(above.get(child)?.map((arc) => arc.parent));
    const listed = terms[child].candidates.slice();
    if (current && current.score != null && !listed.some(([parent]) => parent === current.parent)) listed.push([current.parent, current.score]);
    if (!listed.length) return;
    const rows = listed.map(([parent, score]) =>
      Object.assign([termLink(parent), parents.has(parent) ? "drawn" : "", figure(score)], { current: parent === current?.parent }));
    const part = section("candidates", `${current ? "Runner-up parents" : "Candidate parents"} of ${terms[child].label}`,
      "By score. The solver also weighs the shape of the whole graph.");
    NSC.table(part, null, rows);
  }

  function showArc(index) {
    const arc = arcs[index];
    const ends = [arc.parent, arc.child];
    const labels = ends.map((node) => terms[node].label);
    const title = open();
    ends.forEach((node, i) => {
      if (i) title.append("span").text(" > ");
      title.append("button").attr("class", "link").style("font-weight", 600).text(labels[i]).on("click", () => go({ node }));
    });
    if (VERDICTS[arc.kind]) panel.append("span").attr("class", "chip").text(VERDICTS[arc.kind]);
    if (arc.score == null) hint(panel, "This pair was not on the shortlist, so it has no score.");
    const facts = [
      ["Confidence", arc.confidence, NSC.percent],
      ["Score", arc.score],
      ["Score of the reverse arc", arc.reverse],
      [`Heuristic (${heuristic})`, arc.order],
      ...Object.entries(arc.parts).map(([name, value]) => [`\u2003log-odds from the ${name}`, value,
        (part) => NSC.number(part) + (arc.shares[name] == null ? "" : ` (${NSC.percent(arc.shares[name])})`)]),
      ["Relatedness", arc.relatedness],
    ];
    NSC.table(panel, null, facts.filter(([, value]) => value != null).map(([name, value, format = NSC.number]) => [name, { number: format(value) }]))
      .attr("data-part", "facts");
    if (arc.confidence != null) hint(panel, "Confidence is the share of resampled runs that draw this arc.");

    if (arc.spectrum?.count) {
      const { value, positive, count } = arc.spectrum;
      const help = [`Eigenvalues of the parent's conceptor less the child's: ${positive} of ${count} are positive.`];
      if (value == null) help.push(`They describe the two terms' clouds, and are not what ${heuristic} scores.`);
      else if (arc.order != null && Math.abs(value - arc.order) > 1e-3 * Math.abs(value)) help.push("The arc's value takes in more than these two clouds.");
      const level = value == null ? null : { label: `${heuristic} ${NSC.number(value)}`, value: ["mean", "median"].includes(heuristic) ? value : null };
      chart("spectrum", "Spectrum of the difference", help.join(" "), (part) => NSC.spectrum(part, arc.spectrum, labels, level));
    } else if (arc.unlike) {
      hint(section("spectrum", "Spectrum and clouds"), "The corpus lacks one of these terms, so the pair was judged on frames, and their clouds cannot be drawn together.");
    } else if (arc.spectrum) {
      hint(section("spectrum", "Spectrum of the difference"), "The two conceptors are equal.");
    } else {
      hint(section("omitted", "Spectrum and clouds"), "Left out, to bound the size of this page.");
    }
    if (arc.points) {
      chart("clouds", "Both clouds", "The first two principal components. Point at a state for its context.",
        (part) => NSC.scatter(part, ends.flatMap((node, i) => points(node, arc.points[i], () => i)), labels));
    }
    candidates(arc.child, arc);
    ends.forEach((node, i) => {
      const cloud = clouds[node];
      if (!cloud?.contexts.length) return;
      contexts(section("contexts", `Typical of ${labels[i]}`), cloud, cloud.senses[0].typical);
    });
  }

  function relatives(name, title, list, end) {
    if (!list) return;
    const confident = list.some((arc) => arc.confidence != null);
    const rows = d3.sort(list, (arc) => -arc.score).slice(0, LISTED).map((arc) =>
      [arcLink(arc, arc[end]), figure(arc.score), ...(confident ? [{ number: NSC.percent(arc.confidence) }] : [])]);
    const part = section(name, title, list.length > LISTED && `The ${LISTED} strongest of ${list.length}.`);
    NSC.table(part, ["Arc", "Score", ...(confident ? ["Confidence"] : [])], rows);
  }

  /** The names of a cloud's parts, and a sentence about them. */
  function groups(term, senses) {
    if (term.source === "frames") return [[term.label], "Senses need a corpus."];
    if (senses.length === 1) return [[term.label], "They show one sense."];
    return [senses.map((sense, i) => `sense ${i + 1} (${NSC.percent(sense.share)})`), `They split into ${senses.length} senses.`];
  }

  function showTerm(node) {
    const [term, cloud] = [terms[node], clouds[node]];
    open().text(term.label);
    if (cloud) {
      hint(panel, `${cloud.count.toLocaleString("en")} states from ${SOURCES[term.source]}`);
      const [names, found] = groups(term, cloud.senses);
      chart("cloud", "Cloud", `${cloud.labels.length} states on their first two principal components. ${found}`,
        (part) => NSC.scatter(part, points(node, cloud.points, (i) => cloud.labels[i]), names));
      if (cloud.contexts.length) cloud.senses.forEach((sense, i) => contexts(section("contexts", `Typical of ${names[i]}`), cloud, sense.typical));
    } else {
      hint(section("omitted", "Cloud and senses"), "Left out, to bound the size of this page.");
    }
    relatives("parents", "Parents", above.get(node), "parent");
    relatives("children", "Children", below.get(node), "child");
    candidates(node);
  }

  function showStart() {
    open().text("Evidence");
    hint(panel, drawn.length ? "Click an arc to see why it was drawn, or a term for its cloud and senses." : "No arc was worth drawing. Click a term for its cloud and its candidate parents.");
    const list = (name, title, chosen, header, cell) => chosen.length && NSC.table(section(name, title), ["Arc", header], chosen.slice(0, 8).map((arc) => [
      { link: `${terms[arc.parent].label} > ${terms[arc.child].label}`, action: () => go({ arc: arc.index }) }, cell(arc)]));
    const score = (arc) => figure(arc.score);
    const wrong = arcs.map((arc, index) => ({ ...arc, index })).filter((arc) => ["extra", "miss"].includes(arc.kind));
    if (drawn.some((arc) => arc.confidence != null)) {
      list("doubtful", "Least certain", d3.sort(drawn, (arc) => arc.confidence, (arc) => arc.score), "Confidence", (arc) => ({ number: NSC.percent(arc.confidence) }));
    } else {
      list("doubtful", "Weakest arcs", d3.sort(drawn, (arc) => arc.score), "Score", score);
    }
    list("extras", "Strongest arcs that the gold lacks", d3.sort(wrong.filter((arc) => arc.kind === "extra"), (arc) => -arc.score), "Score", score);
    list("misses", "Nearest misses", d3.sort(wrong.filter((arc) => arc.kind === "miss"), (arc) => -(arc.score ?? -Infinity)), "Score", score);
  }

  return { showArc, showTerm, showStart };
};
