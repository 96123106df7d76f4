// How strongly each cluster holds its words: the density of p(word, cluster).

import { colour } from "./glyphs.js";
import { PAD, brushRows, drawRows, parts } from "./rows.js";
import { count, named, number, percent, size } from "./wording.js";

const STEPS = 20;

export function drawMembership(scene, sizes) {
  const { state, overview, brushed, evidence } = scene;
  const [svg, width, floor] = [d3.select("#membership"), sizes.membership, sizes.row - 3];
  const x = d3.scaleLinear([0, 1], [PAD, width - PAD]);
  const overlay = brushed?.overlay;
  const found = d3.index((state.word && evidence.clusters) || [], (place) => place.cluster);

  parts(d3.select("#membership-axis").attr("width", width).attr("height", 18), "text", "end", ["0 borrows", "owns 1"])
    .attr("x", (_, end) => x(end)).attr("y", 13).attr("text-anchor", (_, end) => (end ? "end" : "start")).text((text) => text);

  // Words that occur once pile up at 1. On a linear scale that peak would flatten all the rest.
  const outline = (curve, cluster) => {
    const y = d3.scaleSqrt([0, d3.max(overview.density[cluster])], [floor, 4]);
    return d3.area((_, point) => x(point / (curve.length - 1)), floor, y).digits(1)(curve);
  };
  const rows = drawRows(svg.classed("dimmed", Boolean(overlay)), scene, sizes, width);
  const where = (keep) => (cluster) => (keep(cluster) ? [cluster] : []);
  const selects = where((cluster) => overlay?.words[cluster]);
  if (!sizes.areSame) {
    parts(rows, "path", "area", (cluster) => [cluster]).attr("d", (cluster) => outline(overview.density[cluster], cluster))
      .attr("fill", colour).attr("stroke", colour).attr("stroke-width", 0.8);
  }
  parts(rows, "path", "overlay", selects).attr("d", (cluster) => outline(overlay.density[cluster], cluster));
  parts(rows, "text", "tally", selects).attr("x", width / 2).attr("y", 13).attr("text-anchor", "middle").text((cluster) => number(overlay.words[cluster]));
  parts(rows, "path", "found", where((cluster) => found.has(cluster)))
    .attr("d", (cluster) => `M${x(found.get(cluster).membership)},${sizes.row / 2 - 7}l6,7l-6,7l-6,-7z`);

  brushRows(svg, scene, sizes, {
    key: "members",
    width,
    steps: STEPS,
    toValues: ([first, last]) => [first / STEPS, (last + 1) / STEPS],
    toSteps: ([low, high]) => [low * STEPS, high * STEPS - 1].map((step) => +step.toFixed(6)),
    describe: (cluster, step) => [
      named(overview, cluster),
      step != null && `Here: words with ${percent(step / STEPS)} to ${percent((step + 1) / STEPS)} of their occurrences in this cluster`,
      step == null && state.members?.[0] === cluster && `Brushed: words with ${percent(state.members[1])} to ${percent(state.members[2])} of their occurrences here`,
      step == null && size(overview, cluster),
      overlay && `It holds ${count(overlay.words[cluster], "selected word")}`,
      found.has(cluster) && `It holds ${percent(found.get(cluster).membership)} of “${state.word}”`,
    ].filter(Boolean).join("\n"),
  });
}
