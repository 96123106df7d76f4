// The concept graph over a layer's clusters, drawn as the report draws the graph over terms.

import { addSvgGlyph } from "./glyphs.js";
import { selectCluster } from "./state.js";
import { label, named, size } from "./wording.js";

let drawn = {};

export function drawHierarchy({ state, overview }) {
  if (drawn.overview !== overview) {
    const view = NSC.graph(document.querySelector("#hierarchy"), {
      name: `clusters-layer-${state.layer}`,
      nodes: overview.clusters.map((_, cluster) => ({
        label: label(overview, cluster, 3),
        title: `${named(overview, cluster)}\n${size(overview, cluster)}`,
      })),
      arcs: overview.arcs.map(([parent, child, score]) => ({
        parent,
        child,
        title: `${named(overview, parent)}\nis broader than\n${named(overview, child)}\nScore ${d3.format(".3~r")(score)}`,
      })),
      glyph: { width: 14, draw: (group, cluster) => addSvgGlyph(group, () => cluster).attr("x", 0) },
      onNode: selectCluster,
      onArc: (arc) => selectCluster(overview.arcs[arc][1]),
      onClear: () => selectCluster(null),
    });
    drawn = { overview, view };
  }
  drawn.view.select(state.cluster == null ? null : { node: state.cluster });
}
