// The concept graph over a layer's clusters, drawn as the report draws the graph over terms.

import { addSvgGlyph } from "./glyphs.js";
import { onReach, pointOut } from "./keyboard.js";
import { foundClusters, pickCluster } from "./state.js";
import { label, named, size } from "./wording.js";

let drawn = {};

const describe = (overview, cluster) => `${named(overview, cluster)}\n${size(overview, cluster)}`;

/** The graph makes a node anew whenever it is unfolded, so each is marked as it is drawn too. */
const markFound = (nodes) => nodes.classed("found", (node) => drawn.found?.includes(node.index));

export function drawHierarchy(scene) {
  const { state, overview } = scene;
  const element = document.querySelector("#hierarchy");
  if (drawn.overview !== overview) {
    const choose = (cluster) => {
      // What was clicked is in view already.
      drawn.clicked = cluster;
      pickCluster(drawn.scene, cluster);
    };
    const view = NSC.graph(element, {
      name: `clusters-layer-${state.layer}`,
      nodes: overview.clusters.map((_, cluster) => ({
        label: label(overview, cluster, 3),
        title: describe(overview, cluster),
      })),
      arcs: overview.arcs.map(([parent, child, score]) => ({
        parent,
        child,
        title: `${named(overview, parent)}\nis broader than\n${named(overview, child)}\nScore ${d3.format(".3~r")(score)}`,
      })),
      glyph: {
        width: 14,
        draw(group, cluster) {
          addSvgGlyph(group, () => cluster).attr("x", 0);
          markFound(d3.select(group.node().parentNode));
        },
      },
      onNode: choose,
      onArc: (arc) => choose(overview.arcs[arc][1]),
      onClear: () => choose(null),
    });
    d3.select(element).select("input").attr("placeholder", "Search labels");
    drawn = { overview, view };
  }
  const { view } = drawn;
  drawn.found = foundClusters(scene);
  markFound(d3.select(element).selectAll(".node"));
  view.select(state.cluster == null ? null : { node: state.cluster });

  const [frame, subject] = [`${[element.clientWidth, element.clientHeight]}`, `${[state.word, state.cluster]}`];
  if (frame !== drawn.frame) view.fit();
  if (frame !== drawn.frame || (subject !== drawn.subject && state.cluster !== drawn.clicked)) {
    const wanted = state.cluster == null ? drawn.found : [state.cluster];
    view.reveal(...wanted);
  }
  Object.assign(drawn, { scene, frame, subject, clicked: undefined });
  const node = element.querySelector(`.node[data-node="${state.cluster}"]`);
  d3.select(element).select(".graph-view > svg").call(onReach, () => node && pointOut(node, describe(overview, state.cluster)));
}
