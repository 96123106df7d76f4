// A concept graph to pan, zoom, search and fold. It needs d3, figure.js and layout.js.
"use strict";

(() => {
  const FONT = 14;
  const NODE_HEIGHT = 20;
  const MARGIN = 12;
  // Scales: the least at which labels can be read, and the most that a small graph is given.
  const LEGIBLE = 11 / FONT;
  const LARGEST = 1.35;
  const ALWAYS_OPEN = 150;
  const LONGEST_LABEL = 32;
  const MARKS = {
    tick: "M-2.8,0.2L-0.8,2.3L2.9,-2.2",
    cross: "M-2.3,-2.3L2.3,2.3M-2.3,2.3L2.3,-2.3",
    plus: "M-3,0H3M0,-3V3",
    minus: "M-3,0H3",
    ring: "M0,0",
  };
  // Each kind has its own dash and mark, so none relies on colour. A ghost is an arc that was not drawn.
  const KINDS = {
    plain: { colour: "ink-soft" },
    hit: { label: "in the gold", colour: "good", mark: "tick" },
    extra: { label: "not in the gold", colour: "warn", dash: "7 3", mark: "cross" },
    miss: { label: "gold, missed", colour: "series-7", dash: "1 4", mark: "ring", ghost: true },
    unjudged: { label: "not judged", colour: "ink-soft" },
  };

  function drawMark(group, { colour, mark }) {
    if (!mark) return;
    group.attr("stroke", NSC.token(colour)).attr("stroke-linecap", "round");
    group.append("circle").attr("r", mark === "ring" ? 3.5 : 5.5).attr("fill", "#fff");
    if (mark !== "ring") group.append("path").attr("d", MARKS[mark]).attr("fill", "none").attr("stroke-width", 1.4);
  }

  function drawSample(group, style) {
    group.append("path").attr("d", "M1,7H33").attr("stroke", NSC.token(style.colour)).attr("stroke-width", 1.8)
      .attr("stroke-linecap", "round").attr("stroke-dasharray", style.dash ?? null);
    drawMark(group.append("g").attr("transform", "translate(17,7)"), style);
  }

  /** The arcs that place nodes, surest first. A ghost places only a child that has no other parent. */
  function shaping(links, count) {
    const chosen = d3.sort(links.filter((link) => !link.style.ghost), (link) => -(link.confidence ?? 0));
    const leaders = d3.range(count);
    const part = (node) => {
      while (leaders[node] !== node) node = leaders[node] = leaders[leaders[node]];
      return node;
    };
    const placed = new Set(chosen.map((link) => link.child));
    for (const { parent, child } of chosen) leaders[part(child)] = part(parent);
    for (const link of links) {
      if (placed.has(link.child) || part(link.parent) === part(link.child)) continue;
      chosen.push(link);
      placed.add(link.child);
      leaders[part(link.child)] = part(link.parent);
    }
    return chosen;
  }

  /** A curve from the parent's right side to the child's left, or to its right if it is not ahead. */
  function route({ from, to, shift, setBack }) {
    const [x0, y0, y1] = [from.x + from.width + (from.held.length ? 7 : 0), from.y, to.y + shift];
    const ahead = to.x - x0 > 20;
    const x1 = ahead ? to.x - 1 : to.x + to.width + (to.held.length ? 8 : 1);
    const side = ahead ? -1 : 1;
    // The arc to a staggered leaf runs straight between the two before it.
    const [passes, level] = [to.aside && to.entry - x0 > 20, x1 + side * (18 + setBack)];
    const end = passes ? to.entry - 19 : level;
    const bend = ahead ? (end - x0) / 2 : 24 + Math.min(50, Math.abs(y1 - y0) / 6);
    const pull = ahead ? end - bend : Math.max(end, Math.min(x0, end + 80)) + bend;
    return {
      line: `M${x0},${y0}C${x0 + bend},${y0} ${pull},${passes ? to.y : y1} ${end},${passes ? to.y : y1}${passes ? `H${level - 10}L${level},${y1}` : ""}H${x1 + side * 5}`,
      head: `M${x1},${y1}l${side * 6.5},-3.4v6.8z`,
      mark: `translate(${level - side * 4},${y1})`,
    };
  }

  /**
   * Draw in `element`, which must have a height. Nodes are {label, synonyms?, title?, key?, classes?, isNew?}; arcs are
   * {parent, child, kind?, confidence?, title?}, with node indices. `kinds` replaces or adds to the
   * styles of arcs. `glyph` is {width, draw(selection, index)}: a picture before each label, within
   * y = ±8. With `onDrop(node, target)`, a node can be dragged onto another. With `searchYields`, Enter
   * in the search hands the keyboard back to the graph.
   */
  NSC.graph = (element, { nodes, arcs, kinds = {}, glyph, name = "graph", thickness = "more confident", searchYields, onNode, onArc, onClear, onDrop }) => {
    const styles = { ...KINDS, ...kinds };
    const indent = 8 + (glyph ? glyph.width + 4 : 0);
    let [links, forest, attached, ways] = [[], null, null, null];

    function build() {
      links = arcs.map((arc, index) => ({ ...arc, index, style: styles[arc.kind ?? "plain"] }));
      forest = NSC.forest(nodes.length, shaping(links, nodes.length));
      attached = new Set(links.filter((link) => !link.style.ghost).flatMap((link) => [link.parent, link.child]));
      for (const link of links) Object.assign(link, { from: forest.nodes[link.parent], to: forest.nodes[link.child] });
      // The new nodes, and those that they fold under.
      ways = new Set(forest.nodes.filter((node) => nodes[node.index].isNew));
      for (const node of ways) if (node.holder) ways.add(node.holder);
      // Arcs into one node land apart, so that each one's mark shows.
      for (const group of d3.group(links, (link) => link.child).values()) {
        const step = Math.min(11, 16 / Math.max(1, group.length - 1));
        const lanes = Math.min(3, Math.ceil(8 / step));
        group.forEach((link, i) => Object.assign(link, { shift: (i - (group.length - 1) / 2) * step, setBack: 12 * (i % lanes) }));
      }
      measure(LONGEST_LABEL);
    }

    function measure(longest) {
      for (const node of forest.nodes) {
        node.label = NSC.shorten(nodes[node.index].label, longest);
        node.weight = node.held.length ? 600 : 400;
        node.width = Math.ceil(NSC.textWidth(node.label, FONT, node.weight)) + indent + (node.held.length ? 14 : 8);
      }
    }
    build();

    const root = d3.select(element).classed("graph", true);
    root.selectChildren().remove();
    const toolbar = root.append("div").attr("class", "toolbar");
    const view = root.append("div").attr("class", "graph-view");
    const svg = view.append("svg").attr("tabindex", 0).attr("role", "application")
      .attr("aria-label", "Graph. Arrow keys move between nodes, Enter folds, plus and minus zoom.");
    const legend = root.append("div").attr("class", "legend");
    const scene = svg.append("g").attr("class", "scene");
    const heading = scene.append("text").attr("class", "graph-heading").text("Unattached");
    // The wide strokes that take an arc's clicks lie under every mark.
    const [reachLayer, arcLayer, nodeLayer] = [scene.append("g").attr("data-screen-only", ""), scene.append("g"), scene.append("g")];
    const zoom = d3.zoom().scaleExtent([0.01, 4]).clickDistance(4).on("zoom", ({ transform }) => {
      scene.attr("transform", transform);
      tellHidden();
    });
    svg.call(zoom).on("dblclick.zoom", null);

    const hiddenKinds = new Set();
    let [drawing, selected, matches, cursor] = [null, null, [], 0];
    const size = () => svg.node().getBoundingClientRect();
    const arrange = () => {
      const { width, height } = size();
      // Far more arcs than a tree has need room between the rows.
      const spread = links.length > 1.5 * nodes.length ? 4 : 1;
      drawing = NSC.arrange(forest, { width: Math.max(width - 2 * MARGIN, 100), height: Math.max(height - 2 * MARGIN, 100) }, { legible: LEGIBLE, spread });
    };

    function addArc(link) {
      const group = d3.select(this);
      const colour = NSC.token(link.style.colour);
      group.append("path").attr("class", "line").attr("stroke", colour).attr("stroke-dasharray", link.style.dash ?? null)
        .attr("stroke-width", link.confidence == null ? 1.4 : 0.7 + 1.4 * link.confidence);
      group.append("path").attr("class", "head").attr("fill", colour);
      drawMark(group.append("g").attr("class", "mark"), link.style);
    }

    const respond = (selection) => selection
      .call(NSC.tip, (link) => link.title ?? `${nodes[link.parent].label} > ${nodes[link.child].label}`)
      .on("click", (event, link) => choose({ arc: link.index }, event));

    const under = ({ sourceEvent }) => {
      const { clientX, clientY } = sourceEvent.changedTouches?.[0] ?? sourceEvent;
      return { group: document.elementFromPoint(clientX, clientY)?.closest(".node"), clientX, clientY };
    };
    const drag = d3.drag().clickDistance(4)
      .on("drag", function aim(event, node) {
        const { group, clientX, clientY } = under(event);
        nodeLayer.selectChildren().classed("target", (_, i, all) => all[i] === group && group !== this);
        const target = group && group !== this ? nodes[d3.select(group).datum().index].label : "…";
        NSC.showTip(`Put ${nodes[node.index].label} under ${target}`, clientX, clientY);
      })
      .on("end", function drop(event, node) {
        const { group } = under(event);
        nodeLayer.selectChildren().classed("target", false);
        NSC.hideTip();
        if (group && group !== this) onDrop(node.index, d3.select(group).datum().index);
      });

    function addNode(node) {
      const group = d3.select(this);
      group.append("rect").attr("y", -NODE_HEIGHT / 2).attr("width", node.width).attr("height", NODE_HEIGHT).attr("rx", 6);
      glyph?.draw(group.append("g").attr("transform", "translate(6,0)"), node.index);
      group.append("text").attr("x", indent).attr("y", 5).attr("font-size", FONT).attr("font-weight", node.weight).text(node.label);
      if (onDrop) group.call(drag);
      if (!node.held.length) return;
      const handle = group.append("g").attr("class", "fold").attr("transform", `translate(${node.width},0)`).on("click", (event) => {
        event.stopPropagation();
        toggle(node);
      });
      handle.append("circle").attr("r", 6.5);
      handle.append("path");
      handle.append("text").attr("x", 10).attr("y", 4);
    }

    function draw() {
      arrange();
      const shown = new Set(drawing.nodes);
      const visible = d3.sort(links, (link) => !link.style.ghost).filter((link) => shown.has(link.from) && shown.has(link.to) && !hiddenKinds.has(link.kind));
      heading.attr("display", drawing.looseHeading ? null : "none").attr("x", drawing.looseHeading?.x).attr("y", drawing.looseHeading?.y);
      reachLayer.selectChildren().data(visible, (link) => link.index)
        .join((enter) => enter.append("path").attr("class", "reach").call(respond)).attr("d", (link) => route(link).line);
      arcLayer.selectChildren().data(visible, (link) => link.index)
        .join((enter) => enter.append("g").attr("class", (link) => `arc ${link.kind ?? "plain"}`).attr("data-arc", (link) => link.index).each(addArc).call(respond))
        .each(function place(link) {
          const [group, { line, head, mark }] = [d3.select(this), route(link)];
          group.classed("far", link.to.holder !== link.from && Math.hypot(link.to.x - link.from.x, link.to.y - link.from.y) > 260);
          group.select(".line").attr("d", line);
          group.select(".head").attr("d", head);
          group.select(".mark").attr("transform", mark);
        });
      const groups = nodeLayer.selectChildren().data(drawing.nodes, (node) => node.index)
        .join((enter) => enter.append("g").attr("class", (node) => `node ${nodes[node.index].classes ?? ""}`).attr("data-node", (node) => node.index).each(addNode)
          .call(NSC.tip, (node) => nodes[node.index].title ?? nodes[node.index].label)
          .on("click", (event, node) => choose({ node: node.index }, event)))
        .classed("inner", (node) => node.held.length > 0).classed("folded", (node) => node.folded).classed("loose", (node) => !attached.has(node.index))
        .classed("new", (node) => Boolean(nodes[node.index].isNew)).classed("holds-new", (node) => ways.has(node))
        .attr("transform", (node) => `translate(${node.x},${node.y})`);
      groups.select(".fold path").attr("d", (node) => (node.folded ? MARKS.plus : MARKS.minus));
      groups.select(".fold text").text((node) => (node.folded ? node.below : ""));
      tellHidden();
      emphasise();
    }

    function redraw() {
      for (const layer of [reachLayer, arcLayer, nodeLayer]) layer.selectChildren().remove();
      draw();
    }

    function tellHidden() {
      if (!drawing) return;
      const [{ width, height }, now] = [size(), d3.zoomTransform(svg.node())];
      const outside = d3.sum(drawing.nodes, (node) => {
        const [x, y] = now.apply([node.x + node.width / 2, node.y]);
        return x < 0 || x > width || y < 0 || y > height;
      });
      const counts = [[nodes.length - drawing.nodes.length, "folded away"], [outside, "out of view"]];
      status.text(counts.filter(([number]) => number).map(([number, where]) => `${number.toLocaleString("en")} ${where}`).join(", "));
    }

    function emphasise() {
      const found = new Set(matches);
      const arc = links[selected?.arc];
      const touches = (link) => link.parent === selected?.node || link.child === selected?.node;
      for (const layer of [reachLayer, arcLayer]) layer.selectChildren().classed("selected", (link) => link === arc).classed("near", touches);
      nodeLayer.selectChildren().classed("match", (node) => found.has(node))
        .classed("selected", (node) => [selected?.node, arc?.parent, arc?.child].includes(node.index));
    }

    /** Lay out again, while `node` keeps its place on the screen. */
    function toggle(node) {
      const [x, y] = [node.x, node.y];
      node.folded = !node.folded && node.held.length > 0;
      draw();
      svg.call(zoom.translateBy, x - node.x, y - node.y);
    }

    /** Centre the drawing. One that would be smaller than `least` shows its top, or else its first root. */
    function fit(least = 0) {
      const { width, height } = size();
      const scale = Math.max(least, Math.min(LARGEST, drawing.scale));
      const [x, y] = [(width - drawing.width * scale) / 2, (height - drawing.height * scale) / 2];
      const rootY = (drawing.nodes[0]?.y ?? 0) * scale;
      const top = scale <= drawing.scale || y >= MARGIN ? y : rootY < 0.8 * height ? MARGIN : height / 2 - rootY;
      svg.call(zoom.transform, d3.zoomIdentity.translate(Math.max(MARGIN, x), top).scale(scale));
    }

    function foldFrom(depth) {
      for (const node of forest.nodes) node.folded = node.held.length > 0 && node.depth >= depth;
    }

    /** Open a long list from the top down, as far as it can still be read: to its new nodes, if any. */
    function openLegibly() {
      foldFrom(0);
      const closed = d3.sort([...(ways.size ? ways : forest.nodes)].filter((node) => node.folded), (node) => node.depth, (node) => -node.below);
      closed.slice(0, ALWAYS_OPEN).forEach((node, i) => {
        if (node.holder?.folded) return;
        node.folded = false;
        arrange();
        node.folded = (i > 0 || ways.size > 0) && drawing.scale < LEGIBLE;
      });
    }

    /** Unfold some nodes and bring them into view, or only the first if they cannot all be read at once. */
    function reveal(...indices) {
      const wanted = indices.map((index) => forest.nodes[index]);
      let moved = false;
      for (const node of wanted) {
        for (let above = node.holder; above; above = above.holder) {
          moved ||= above.folded;
          above.folded = false;
        }
      }
      if (moved) draw();
      const [view, now] = [size(), d3.zoomTransform(svg.node())];
      const isInView = (node) => {
        const [x, y] = now.apply([node.x, node.y]);
        return now.k >= LEGIBLE && x > 0 && x + node.width * now.k < view.width && y > MARGIN && y < view.height - MARGIN;
      };
      if (wanted.every(isInView)) return;
      const [left, right] = [d3.min(wanted, (node) => node.x), d3.max(wanted, (node) => node.x + node.width)];
      const [top, bottom] = d3.extent(wanted, (node) => node.y);
      const room = [view.width, view.height - NODE_HEIGHT].map((length) => Math.max(length - 2 * MARGIN, 100));
      const scale = Math.min(Math.max(now.k, 1), room[0] / (right - left), room[1] / (bottom - top));
      if (scale < LEGIBLE && wanted.length > 1) return reveal(indices[0]);
      // A deep node goes to the right, which leaves room for its ancestors.
      const place = [view.width * (0.2 + (0.65 * left) / drawing.width), view.height / 2];
      const behind = ((left + right) / 2 - d3.min(wanted, (node) => (node.holder ?? node).x)) * scale + MARGIN;
      place[0] = Math.min(Math.max(place[0], behind), view.width - MARGIN - ((right - left) * scale) / 2);
      svg.call(zoom.scaleTo, scale).call(zoom.translateTo, (left + right) / 2, (top + bottom) / 2, place);
    }

    function select(target) {
      selected = target;
      emphasise();
    }

    function choose(target, event) {
      event?.stopPropagation();
      select(target);
      if (!target) onClear?.();
      else if ("node" in target) onNode?.(target.node);
      else onArc?.(target.arc);
    }

    const plain = (text) => text.normalize("NFD").replace(/\p{M}/gu, "").toLowerCase();
    function search(text) {
      const wanted = plain(text.trim());
      const fits = ({ label, synonyms = [] }) => [label, ...synonyms].some((name) => plain(name).includes(wanted));
      const found = wanted ? forest.nodes.filter((node) => fits(nodes[node.index])) : [];
      [matches, cursor] = [d3.sort(found, (node) => nodes[node.index].label.length), 0];
      box.property("value", text);
      count.text(wanted ? `${matches.length || "none"} found` : "");
      if (matches.length) reveal(matches[0].index);
      emphasise();
    }

    function visit(node) {
      if (!node) return;
      reveal(node.index);
      choose({ node: node.index });
    }

    svg.on("click", () => choose(null)).on("keydown", (event) => {
      const node = forest.nodes[selected?.node ?? links[selected?.arc]?.child];
      const step = (by) => visit(drawing.nodes[drawing.nodes.indexOf(node) + by]);
      const action = {
        ArrowDown: () => step(1),
        ArrowUp: () => step(-1),
        ArrowLeft: () => visit(node?.holder),
        ArrowRight: () => visit(node ? node.held[0] : drawing.nodes[0]),
        Enter: () => node && toggle(node),
        Escape: () => choose(null),
        "+": () => svg.call(zoom.scaleBy, 1.3),
        "-": () => svg.call(zoom.scaleBy, 1 / 1.3),
        0: () => fit(),
      }[event.key];
      if (!action || event.ctrlKey || event.metaKey || event.altKey) return;
      event.preventDefault();
      action();
    });

    /** All that is unfolded, with whole names and its legend, and without the marks of the moment. */
    function figure() {
      const marks = [selected, matches];
      [selected, matches] = [null, []];
      measure(Infinity);
      redraw();
      const copy = d3.select(NSC.standalone(svg.node()));
      copy.select("g").attr("transform", null);
      const [bounds, used] = [scene.node().getBBox(), byKind(arcLayer.selectChildren().data())];
      [selected, matches] = marks;
      measure(LONGEST_LABEL);
      redraw();
      let x = bounds.x;
      for (const [kind, group] of used) {
        const entry = copy.append("g").attr("transform", `translate(${x},${bounds.y + bounds.height + 14})`);
        const label = `${styles[kind].label} (${group.length})`;
        drawSample(entry, styles[kind]);
        entry.append("text").attr("x", 40).attr("y", 11).attr("font-size", 12).text(label);
        x += NSC.textWidth(label, 12) + 58;
      }
      const [width, height] = [Math.max(bounds.width, x - bounds.x) + 2 * MARGIN, bounds.height + 2 * MARGIN + (used.length ? 28 : 0)];
      return copy.attr("viewBox", [bounds.x - MARGIN, bounds.y - MARGIN, width, height].join(" ")).attr("width", width).attr("height", height).node();
    }

    const box = toolbar.append("input").attr("type", "search").attr("placeholder", "Search").attr("aria-label", "Search the graph")
      .on("input", (event) => search(event.target.value))
      .on("keydown", (event) => {
        if (event.key !== "Enter" || !matches.length) return;
        visit(matches[cursor++ % matches.length]);
        if (searchYields) svg.node().focus();
      });
    const count = toolbar.append("span").attr("class", "hint found").attr("aria-live", "polite");
    const button = (text, label, action) => toolbar.append("button").text(text).attr("aria-label", label).attr("title", label).on("click", action);
    const refold = (depth) => {
      foldFrom(depth);
      draw();
      fit(LEGIBLE);
    };
    button("−", "Zoom out", () => svg.call(zoom.scaleBy, 1 / 1.3));
    button("+", "Zoom in", () => svg.call(zoom.scaleBy, 1.3));
    button("Fit", "Fit the whole graph", () => fit());
    button("Fold", "Fold the deepest open layer", () => refold(Math.max(0, d3.max(drawing.nodes, (node) => node.depth) - 1)));
    button("Unfold", "Unfold everything", () => refold(Infinity));
    const status = view.append("span").attr("class", "hint status");
    const exports = toolbar.append("span").attr("class", "exports").node();
    NSC.exportButtons(exports, figure, name);

    function byKind(list) {
      const order = Object.keys(styles);
      return d3.sort(d3.groups(list.filter((link) => link.style.label), (link) => link.kind), ([kind]) => order.indexOf(kind));
    }

    function drawLegend() {
      legend.selectChildren().remove();
      for (const [kind, group] of byKind(links)) {
        const entry = legend.append("label");
        entry.append("input").attr("type", "checkbox").property("checked", !hiddenKinds.has(kind)).on("change", (event) => {
          hiddenKinds[event.target.checked ? "delete" : "add"](kind);
          draw();
        });
        drawSample(entry.append("svg").attr("width", 34).attr("height", 14), styles[kind]);
        entry.append("span").text(`${styles[kind].label} (${group.length})`);
      }
      if (links.some((link) => link.confidence != null)) legend.append("span").text(`thicker: ${thickness}`);
    }

    /** Show other nodes and arcs in the same view. Nodes stay folded by their `key`. */
    function update(next) {
      const folded = new Set(forest.nodes.filter((node) => node.folded).map((node) => nodes[node.index].key));
      ({ nodes, arcs } = next);
      build();
      for (const node of forest.nodes) node.folded = node.held.length > 0 && folded.has(nodes[node.index].key);
      [selected, matches] = [null, []];
      box.property("value", "");
      count.text("");
      drawLegend();
      redraw();
    }

    drawLegend();
    if (nodes.length > ALWAYS_OPEN) openLegibly();
    draw();
    fit(LEGIBLE);
    new ResizeObserver(tellHidden).observe(view.node());
    return { select, reveal, search, focusSearch: () => box.node().select(), fit: () => fit(LEGIBLE), update, exports, figure };
  };
})();
