// The three aligned views, and the cluster labels at their left.

import { drawCooccurrence } from "./cooccurrence.js";
import { addGlyph } from "./glyphs.js";
import { drawMembership } from "./membership.js";
import { drawSpans } from "./spans.js";
import { current, selectCluster, selectedClusters } from "./state.js";
import { count, label, size } from "./wording.js";

const HEAD = 50;
const SCROLLBAR = 16;
const clamp = (least, value, most) => Math.floor(Math.max(least, Math.min(value, most)));

function measure(rows) {
  const { width, height } = document.querySelector("#table").getBoundingClientRect();
  const [labels, membership, spans] = [clamp(190, width * 0.225, 300), clamp(130, width * 0.16, 230), clamp(112, width * 0.12, 176)];
  const row = clamp(30, (height - HEAD - 1) / rows.length, 64);
  const spare = width - labels - membership - spans - (row * rows.length + HEAD > height ? SCROLLBAR : 0);
  return { labels, membership, spans, row, cell: clamp(22, (spare - 9) / rows.length, 96), height: row * rows.length };
}

function drawLabels({ state, overview, rows }) {
  const chosen = selectedClusters(state);
  const buttons = d3.select("#labels").selectChildren().data(rows, (cluster) => cluster).join((enter) => {
    const button = enter.append("button").attr("value", (cluster) => cluster)
      .on("click", (_, cluster) => selectCluster(cluster === current().cluster && !current().word ? null : cluster));
    addGlyph(button, (cluster) => cluster);
    button.append("span").attr("class", "name");
    button.append("span").attr("class", "hint");
    return button;
  });
  buttons.attr("aria-pressed", (cluster) => chosen.includes(cluster))
    .call(NSC.tip, (cluster) => `Cluster ${cluster}: ${label(overview, cluster, 12)}\n${size(overview, cluster)}`);
  buttons.select(".name").text((cluster) => label(overview, cluster, 6));
  buttons.select(".hint").text((cluster) => `#${cluster} · ${count(overview.clusters[cluster].distinct, "word")}`);
}

let lastChosen;
function revealSelection({ state, rows }, sizes) {
  const chosen = selectedClusters(state);
  if (`${chosen}` === lastChosen) return;
  lastChosen = `${chosen}`;
  const target = state.pair ? "#cooccurrence .chosen" : `#labels > :nth-child(${rows.indexOf(chosen[0]) + 1})`;
  if (chosen.length && sizes.height) document.querySelector(target)?.scrollIntoView({ block: "nearest", inline: "nearest" });
}

export function drawTable(scene) {
  const sizes = measure(scene.rows);
  d3.select("#table").style("--label-width", `${sizes.labels}px`).style("--row-height", `${sizes.row}px`);
  drawLabels(scene);
  drawMembership(scene, sizes);
  drawSpans(scene, sizes);
  drawCooccurrence(scene, sizes);
  revealSelection(scene, sizes);
}
