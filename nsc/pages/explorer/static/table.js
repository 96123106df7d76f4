// The three aligned views, and the cluster labels at their left.

import { drawCooccurrence } from "./cooccurrence.js";
import { addGlyph } from "./glyphs.js";
import { cursor, isShortcut, tip } from "./keyboard.js";
import { drawMembership } from "./membership.js";
import { stepFrom } from "./rows.js";
import { drawSpans } from "./spans.js";
import { foundClusters, pickCluster, selectedClusters } from "./state.js";
import { count, fitting, label, size, wordsOf } from "./wording.js";

const HEAD = 50;
const SCROLLBAR = 16;
// What the glyph and the padding take of a label's width.
const LABEL_MARGINS = 36;
const clamp = (least, value, most) => Math.floor(Math.max(least, Math.min(value, most)));

function measure(rows) {
  const { width, height } = document.querySelector("#table").getBoundingClientRect();
  const [labels, membership, spans] = [clamp(190, width * 0.26, 320), clamp(130, width * 0.16, 230), clamp(112, width * 0.12, 176)];
  const row = clamp(30, (height - HEAD - 1) / rows.length, 64);
  const spare = width - labels - membership - spans - (row * rows.length + HEAD > height ? SCROLLBAR : 0);
  return { labels, membership, spans, row, cell: clamp(22, (spare - 9) / rows.length, 96), height: row * rows.length };
}

function drawLabels({ overview, rows }, sizes) {
  const buttons = d3.select("#labels").selectChildren().data(rows, (cluster) => cluster).join((enter) => {
    const button = enter.append("button").attr("value", (cluster) => cluster);
    addGlyph(button, (cluster) => cluster);
    button.append("span").attr("class", "name");
    button.append("span").attr("class", "hint");
    return button;
  });
  buttons.call(tip, (cluster) => `Cluster ${cluster}: ${label(overview, cluster, 12)}\n${size(overview, cluster)}`)
    .on("focus", (_, cluster) => {
      cursor.row = cluster;
      placeTabStop();
    })
    .on("keydown", (event, cluster) => {
      const by = { ArrowUp: -1, ArrowDown: 1, Home: -Infinity, End: Infinity }[event.key];
      if (!by || isShortcut(event)) return;
      event.preventDefault();
      labelOf(stepFrom(rows, cluster, by)).focus({ preventScroll: true });
    });
  buttons.select(".name").text((cluster) => fitting(wordsOf(overview, cluster, 8), sizes.labels - LABEL_MARGINS, 12.5, 600));
  buttons.select(".hint").text((cluster) => `#${cluster} · ${count(overview.clusters[cluster].distinct, "word")}`);
}

const labelOf = (cluster) => document.querySelector(`#labels > [value="${cluster}"]`);

/** The labels are one stop of the Tab key, so that the charts are never fifty presses away. */
const placeTabStop = () => d3.selectAll("#labels > *").attr("tabindex", (cluster) => (cluster === cursor.row ? 0 : -1));

/** The selected clusters, or else the found word's commonest. */
const subject = (scene) => (selectedClusters(scene.state).length ? selectedClusters(scene.state) : foundClusters(scene).slice(0, 1));
const subjectKey = (scene) => `${[scene.view, scene.state.layer, scene.show, scene.state.word, subject(scene)]}`;
let [drawn, revealed] = [{}, null];

/** Scroll to a new selection. It comes after all drawing, since it makes the browser lay out. */
export function revealInTable(scene) {
  if (subjectKey(scene) === revealed) return;
  revealed = subjectKey(scene);
  const [row] = subject(scene);
  if (scene.view !== "clusters" || row == null) return;
  const mark = document.querySelector(scene.state.pair ? "#cooccurrence .chosen" : `#membership [data-row="${row}"] .found`);
  labelOf(row).scrollIntoView({ block: scene.state.word ? "center" : "nearest" });
  mark?.scrollIntoView({ block: "nearest", inline: "nearest" });
}

export function drawTable(scene) {
  const { state, overview, rows } = scene;
  const [row = cursor.row, column = cursor.column] = subjectKey(scene) === revealed ? [] : subject(scene);
  Object.assign(cursor, { row: stepFrom(rows, row, 0), column: stepFrom(rows, column, 0) });

  // A brush changes neither labels nor sizes, and what depends only on those is left as it is.
  const sizes = measure(rows);
  const layout = JSON.stringify([sizes, rows]);
  sizes.areSame = drawn.overview === overview && drawn.layout === layout;
  drawn = { overview, layout };
  if (!sizes.areSame) {
    d3.select("#table").style("--label-width", `${sizes.labels}px`).style("--row-height", `${sizes.row}px`);
    drawLabels(scene, sizes);
  }
  placeTabStop().attr("aria-pressed", (cluster) => selectedClusters(state).includes(cluster))
    .on("click", (_, cluster) => pickCluster(scene, cluster === state.cluster ? null : cluster));
  drawMembership(scene, sizes);
  drawSpans(scene, sizes);
  drawCooccurrence(scene, sizes);
}
