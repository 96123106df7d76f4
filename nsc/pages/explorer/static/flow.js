// How clusters split and merge: the followed occurrences, flowing from each layer to the next.

import { addSvgGlyph, colour } from "./glyphs.js";
import { isShortcut, onReach, pointOut } from "./keyboard.js";
import { NO_CLUSTERS, update } from "./state.js";
import { count, fitting, join, percent } from "./wording.js";

const OTHERS = -1;
const TOP = 44;
const BAR = 9;
const GAP = 4;
const LEAST_SLOT = 14;
const LEAST_COLUMN = 170;
const LAST_LABEL = 170;

const shade = (stop) => (stop.cluster === OTHERS ? NSC.token("line-strong") : colour(stop.cluster));
const name = (stop) => (stop.cluster === OTHERS ? "other clusters" : join(stop.words.slice(0, 4)));

/** Order each column by where its ribbons lead, outward from the home layer, to cut crossings. */
function untangle(columns, home) {
  const rank = (column) => column.forEach((stop, place) => (stop.place = place));
  const settle = (column, side, end) => {
    const pull = (stop) => d3.sum(stop[side], (link) => link[end].place * link.count ** 2) / d3.sum(stop[side], (link) => link.count ** 2);
    column.sort((a, b) => (a.cluster === OTHERS) - (b.cluster === OTHERS) || pull(a) - pull(b));
    rank(column);
  };
  columns.forEach(rank);
  for (let pass = 0; pass < 3; pass += 1) {
    if (pass && columns.length > 1) settle(columns[home], ...(home ? ["arriving", "from"] : ["leaving", "to"]));
    columns.slice(home + 1).forEach((column) => settle(column, "arriving", "from"));
    columns.slice(0, home).reverse().forEach((column) => settle(column, "leaving", "to"));
  }
}

function layOut(flow, home, frame) {
  const columns = flow.columns.map(({ layer, nodes }) => nodes.map((node) => ({ ...node, layer, arriving: [], leaving: [] })));
  const find = (column, cluster) => columns[column].find((stop) => stop.cluster === cluster);
  const links = flow.links.flatMap((between, column) => between.map((link) =>
    ({ count: link.count, from: find(column, link.source), to: find(column + 1, link.target), afterHome: column >= home })));
  for (const link of links) {
    link.from.leaving.push(link);
    link.to.arriving.push(link);
  }
  untangle(columns, home);

  // Thin stops still need room for a label, so the scale shrinks until every column fits.
  const slot = (stop, scale) => Math.max(LEAST_SLOT, stop.count * scale) + GAP;
  const tallest = (scale) => d3.max(columns, (column) => d3.sum(column, (stop) => slot(stop, scale)));
  const room = Math.max(frame.height - TOP - 20, tallest(0) * 1.3);
  let scale = (0.8 * room) / flow.total;
  while (tallest(scale) > room) scale *= 0.97;

  const pitch = Math.max(LEAST_COLUMN, (frame.width - LAST_LABEL - 20) / Math.max(1, columns.length - 1));
  columns.forEach((column, place) => {
    const spare = (room - d3.sum(column, (stop) => slot(stop, scale))) / column.length;
    let y = TOP;
    for (const stop of column) {
      const height = slot(stop, scale) + spare;
      Object.assign(stop, { x: 3 + place * pitch, y: y + height / 2, height: stop.count * scale, room: place < columns.length - 1 ? pitch - 16 : LAST_LABEL });
      y += height;
    }
  });
  for (const stop of columns.flat()) {
    for (const [side, other, end] of [["leaving", "to", "y0"], ["arriving", "from", "y1"]]) {
      let y = stop.y - stop.height / 2;
      for (const link of d3.sort(stop[side], (each) => each[other].y)) {
        Object.assign(link, { [end]: y, width: link.count * scale });
        y += link.width;
      }
    }
  }
  return { columns, links, width: (columns.length - 1) * pitch + LAST_LABEL + 3, height: TOP + room };
}

function ribbon({ from, to, y0, y1, width }) {
  const [x0, x1] = [from.x + BAR, to.x];
  const middle = (x0 + x1) / 2;
  return `M${x0},${y0}C${middle},${y0} ${middle},${y1} ${x1},${y1}v${width}C${middle},${y1 + width} ${middle},${y0 + width} ${x0},${y0 + width}z`;
}

const fitted = (stop) => NSC.shorten(fitting(stop.words?.slice(0, 4) ?? ["other clusters"], stop.room - 30, 12, 700), 40);

/** The cluster that an arrow key leads to: the next in the column, or along the thickest ribbon. */
function neighbour(columns, stop, key) {
  const isCluster = (other) => other.cluster !== OTHERS;
  const place = columns.findIndex((column) => column.includes(stop));
  const across = (links, end, column = []) =>
    d3.greatest(links.filter((link) => isCluster(link[end])), (link) => link.count)?.[end] ?? column.find(isCluster);
  const along = (by) => [columns[place][stop.place + by]].find((other) => other && isCluster(other));
  return {
    ArrowUp: along(-1),
    ArrowDown: along(1),
    ArrowLeft: across(stop.arriving, "from", columns[place - 1]),
    ArrowRight: across(stop.leaving, "to", columns[place + 1]),
  }[key];
}

/** What the pointer reads from a cluster's thickest ribbons. */
const mainRibbons = (stop) => [["arriving", "from"], ["leaving", "to"]].flatMap(([side, end]) => {
  const link = d3.greatest(stop[side], (each) => each.count);
  return link ? [`${percent(link.count / stop.count)} ${end} layer ${link[end].layer}: ${name(link[end])}`] : [];
});

export function drawFlow({ index, state, flow, followed }) {
  const subject = state.word ? `“${state.word}”` : `${followed.length > 2 ? `the ${followed.length} clusters shown` : `cluster ${followed.join(" and ")}`} at layer ${state.layer}`;
  const isBrushed = !state.word && [state.members, state.lengths].some((brush) => followed.includes(brush?.[0]));
  d3.select("#flow-title").text(`Following ${isBrushed ? "what is brushed in " : ""}${subject}: ${count(flow.total, "occurrence")}`);
  d3.select("#flow-hint").text(index.layers.length > 1
    ? "Ribbons that fan out are a split, and ribbons that meet are a merge. Click a cluster, or find a word, to follow it alone. Arrow keys move, and Enter chooses."
    : "Only one layer is indexed. To see clusters split and merge, index several, as in layer=[3,6,9].");
  const svg = d3.select("#flow");
  const hadFocus = svg.node().contains(document.activeElement);
  svg.selectChildren().remove();
  if (!flow.total) return;

  const frame = document.querySelector("#flow-frame").getBoundingClientRect();
  const { columns, links, width, height } = layOut(flow, index.layers.indexOf(state.layer), frame);
  svg.attr("width", width).attr("height", height);

  const headings = svg.append("g").selectAll("g").data(columns).join("g").attr("transform", ([stop]) => `translate(${stop.x},14)`);
  headings.append("text").attr("class", "heading").text(([stop]) => `Layer ${stop.layer}`);
  headings.filter((_, place) => place > 0).append("text").attr("class", "soft").attr("y", 16)
    .text((_, place) => `agrees ${index.agreement[place].toFixed(2)} with layer ${index.layers[place]}`)
    .call(NSC.tip, () => "Normalised mutual information of the two layers' clusters over the whole text: 1 is the same, 0 unrelated");

  const ribbons = svg.append("g").selectAll("path").data(links).join("path").attr("class", "ribbon").attr("d", ribbon)
    .attr("fill", (link) => shade(link.afterHome ? link.from : link.to))
    .call(NSC.tip, ({ from, to, count: shared }) =>
      `${count(shared, "occurrence")}\nLayer ${from.layer}: ${name(from)} (${percent(shared / from.count)})\nLayer ${to.layer}: ${name(to)} (${percent(shared / to.count)})`);

  const describe = (stop) => `${stop.cluster === OTHERS ? "" : `Cluster ${stop.cluster} at layer ${stop.layer}: `}${name(stop)}\n` +
    `${count(stop.count, "occurrence")}: ${percent(stop.count / flow.total)} of those followed` +
    (stop.occurrences ? `, ${percent(stop.count / stop.occurrences)} of this cluster` : "");
  const light = (stop) => ribbons.classed("near", (link) => link.from === stop || link.to === stop);
  const choose = (stop) => update({ ...NO_CLUSTERS, layer: stop.layer, cluster: stop.cluster });
  const stops = svg.append("g").selectAll("g").data(columns.flat()).join("g").attr("class", "stop")
    .classed("others", (stop) => stop.cluster === OTHERS)
    .classed("chosen", (stop) => stop.layer === state.layer && stop.cluster === state.cluster)
    .attr("transform", (stop) => `translate(${stop.x},${stop.y})`).attr("aria-label", describe).call(NSC.tip, describe)
    .on("pointerenter focusin", (_, stop) => light(stop)).on("pointerleave focusout", () => light(null));
  stops.append("rect").attr("y", (stop) => -Math.max(1, stop.height) / 2).attr("width", BAR).attr("height", (stop) => Math.max(1, stop.height)).attr("fill", shade);
  stops.append("text").attr("x", (stop) => BAR + (stop.cluster === OTHERS ? 5 : 20)).attr("y", 4).text(fitted);
  const clusters = stops.filter((stop) => stop.cluster !== OTHERS).attr("role", "button")
    .call(onReach, (stop, element) => pointOut(element, [describe(stop), ...mainRibbons(stop)].join("\n")))
    .on("focus", (_, stop) => placeTabStop(stop)).on("click", (_, stop) => choose(stop))
    .on("keydown", (event, stop) => {
      if (isShortcut(event)) return;
      const next = neighbour(columns, stop, event.key);
      if (next) clusters.filter((other) => other === next).node().focus();
      else if (["Enter", " "].includes(event.key)) choose(stop);
      else if (!event.key.startsWith("Arrow")) return;
      event.preventDefault();
    });
  const placeTabStop = (stop) => clusters.attr("tabindex", (other) => (other === stop ? 0 : -1));
  const atHome = clusters.data().filter((stop) => stop.layer === state.layer);
  placeTabStop(atHome.find((stop) => stop.cluster === state.cluster) ?? atHome[0]);
  addSvgGlyph(clusters.append("g").attr("transform", `translate(${BAR + 10},0)`), (stop) => stop.cluster, 13);
  if (hadFocus) svg.select("[tabindex='0']").node()?.focus();
}
