// From the state to the page: fetch what the state needs, then draw every view from that scene.

import { Refusal, get, getSentences } from "./api.js";
import { drawControls, wireControls } from "./controls.js";
import { drawFlow } from "./flow.js";
import { styleClusters } from "./glyphs.js";
import { drawHierarchy } from "./hierarchy.js";
import { explainFocus } from "./keyboard.js";
import { drawSelection } from "./selection.js";
import { drawSentences } from "./sentences.js";
import { NO_SELECTION, current, onChange, selectedClusters, update } from "./state.js";
import { drawTable, revealInTable } from "./table.js";

const VIEWS = { clusters: drawTable, layers: drawFlow, hierarchy: drawHierarchy };
const READABLE = 12;
// A found word brings in the row of each hidden cluster that holds this share of it.
const NOTABLE = 0.05;

const warn = (error) => d3.select("#notice").property("hidden", !error).text(error?.message);

/** Clusters are at their most readable about three quarters of the way up a model. */
const usualLayer = ({ layers, depth }) => d3.least(layers, (layer) => Math.abs(layer - 0.75 * depth));

async function fetchScene(index, state) {
  const { layer, word, members, lengths } = state;
  const view = Object.hasOwn(VIEWS, state.view) ? state.view : "clusters";
  const [overview, brushed, evidence] = await Promise.all([
    get(`layers/${layer}`),
    members || lengths ? get(`layers/${layer}/brushed`, { members, lengths }) : null,
    getSentences(state),
  ]);
  const all = d3.range(overview.clusters.length);
  const show = Math.min(state.show >= 1 ? Math.floor(state.show) : READABLE, all.length);
  const chosen = selectedClusters(state);
  const found = (evidence?.clusters ?? []).filter((place, rank) => !rank || place.membership >= NOTABLE).map((place) => place.cluster);
  const kept = [...(state.also ?? []), ...chosen, members?.[0], lengths?.[0]];
  const rows = all.filter((cluster) => cluster < show || kept.includes(cluster) || found.includes(cluster));
  const followed = chosen.length ? [...new Set(chosen)] : rows;
  const flow = view === "layers" ? await get(`layers/${layer}/flow`, word ? { word } : { clusters: followed, members, lengths }) : null;
  return { index, state, view, overview, brushed, evidence, show, rows, followed, flow };
}

function draw(scene) {
  NSC.hideTip();
  drawControls(scene);
  VIEWS[scene.view](scene);
  drawSelection(scene);
  drawSentences(scene, warn);
  revealInTable(scene);
  explainFocus();
}

async function start() {
  const index = await get("index");
  styleClusters(d3.max(index.sizes));
  wireControls(index, warn);
  let [isRunning, isStale] = [false, false];

  // One round at a time, from the newest state, so that a drag never queues up requests.
  async function refresh() {
    isStale = true;
    if (isRunning) return;
    isRunning = true;
    document.body.ariaBusy = true;
    let problem;
    while (isStale) {
      if (current().layer == null) update({ layer: usualLayer(index) }, "replace");
      isStale = false;
      try {
        draw(await fetchScene(index, current()));
      } catch (error) {
        if (error instanceof Refusal && !problem) {
          const layer = index.layers.includes(current().layer) ? current().layer : null;
          update({ ...NO_SELECTION, layer }, "replace");
        }
        problem = error;
      }
      warn(problem);
    }
    isRunning = false;
    document.body.ariaBusy = false;
  }

  onChange(refresh);
  addEventListener("resize", refresh);
  await refresh();
}

start().catch(warn);
