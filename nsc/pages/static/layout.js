// Where a graph's nodes go: layers from left to right, with separate parts packed side by side.
"use strict";

window.NSC = window.NSC || {};

(() => {
  const ROW = 25;
  const LAYER_GAP = 50;
  const PART_GAP = { x: 30, y: 16 };
  const HEADING = 24;
  const STAGGER_GAP = 30;
  const FOLDED_COUNT = 20;

  /** Each node's deepest parent, so that every arc points right; null if there is a cycle. */
  function deepestParents(parents, children) {
    const waiting = parents.map((list) => list.length);
    const queue = d3.range(parents.length).filter((i) => !waiting[i]);
    const [depth, holder] = [parents.map(() => 0), parents.map(() => -1)];
    for (const node of queue) {
      if (parents[node].length) {
        holder[node] = d3.greatest(parents[node], (parent) => depth[parent]);
        depth[node] = depth[holder[node]] + 1;
      }
      for (const child of children[node]) if (!--waiting[child]) queue.push(child);
    }
    return queue.length === parents.length ? holder : null;
  }

  /** Each node's parent on a shortest path, starting from the nodes that are most like roots. */
  function nearestParents(parents, children) {
    const holder = parents.map(() => null);
    const starts = d3.sort(d3.range(parents.length), (i) => parents[i].length > 0, (i) => parents[i].length - children[i].length);
    for (const start of starts) {
      if (holder[start] !== null) continue;
      holder[start] = -1;
      const queue = [start];
      for (const node of queue) {
        for (const child of children[node]) {
          if (holder[child] !== null) continue;
          holder[child] = node;
          queue.push(child);
        }
      }
    }
    return holder;
  }

  /**
   * A spanning forest to place and fold the graph by. `parts` lists the roots of each connected
   * part, largest first, and `loose` the nodes with no arc. Of equal parents, the first arc wins.
   */
  NSC.forest = (count, arcs) => {
    const [parents, children] = [0, 1].map(() => d3.range(count).map(() => []));
    for (const { parent, child } of arcs) {
      parents[child].push(parent);
      children[parent].push(child);
    }
    const holder = deepestParents(parents, children) ?? nearestParents(parents, children);
    const nodes = d3.range(count).map((index) => ({ index, held: [], below: 0, depth: 0, folded: false }));
    for (const node of nodes) {
      node.holder = nodes[holder[node.index]];
      node.holder?.held.push(node);
    }
    const byDepth = nodes.filter((node) => !node.holder);
    for (const node of byDepth) {
      for (const child of node.held) {
        child.depth = node.depth + 1;
        byDepth.push(child);
      }
    }
    for (const node of d3.reverse(byDepth)) if (node.holder) node.holder.below += node.below + 1;

    const [parts, loose, seen] = [[], [], new Set()];
    for (const { index } of nodes) {
      if (seen.has(index)) continue;
      const members = new Set([index]);
      for (const member of members) {
        seen.add(member);
        for (const other of [...parents[member], ...children[member]]) members.add(other);
      }
      if (members.size === 1) loose.push(nodes[index]);
      else parts.push(Array.from(members, (member) => nodes[member]).filter((node) => !node.holder));
    }
    return { nodes, loose, parts: d3.sort(parts, (roots) => -d3.sum(roots, (root) => root.below + 1)) };
  };

  /**
   * One row for each leaf, and each parent level with the middle of its children. If `staggered`,
   * every other leaf of a family steps aside to a second column, and takes no row: its arc passes
   * between its two neighbours.
   */
  function treeBlock(roots, staggered) {
    const [nodes, stack, widths] = [[], d3.reverse(roots), []];
    const isLeaf = (node) => node.folded || !node.held.length;
    let rows = 0;
    while (stack.length) {
      const node = stack.pop();
      const last = nodes.at(-1);
      node.aside = staggered && node.holder && last?.holder === node.holder && !last.aside && !last.held.length && !node.held.length
        && stack.at(-1)?.holder === node.holder && !stack.at(-1).held.length;
      nodes.push(node);
      widths[node.depth] = Math.max(widths[node.depth] ?? 0, node.width);
      if (isLeaf(node)) node.y = (node.aside ? rows : rows++ + 0.5) * ROW;
      else for (const child of d3.reverse(node.held)) stack.push(child);
    }
    const lefts = d3.cumsum([0, ...widths.map((width) => width + LAYER_GAP)]);
    for (const node of nodes) node.x = node.entry = lefts[node.depth];
    for (const node of d3.reverse(nodes).filter((one) => !isLeaf(one))) {
      node.y = (node.held[0].y + node.held.at(-1).y) / 2;
      const front = d3.max(node.held, (child) => !child.aside && !child.held.length && child.width);
      for (const child of node.held) if (child.aside) child.x += front + STAGGER_GAP;
    }
    return { nodes, width: d3.max(nodes, (node) => node.x + node.width + (node.folded ? FOLDED_COUNT : 0)), height: rows * ROW };
  }

  function looseBlock(nodes, width) {
    let [x, y] = [0, HEADING + ROW / 2];
    for (const node of nodes) {
      if (x && x + node.width > width) [x, y] = [0, y + ROW];
      Object.assign(node, { x, y, aside: false });
      x += node.width + 8;
    }
    return { nodes, width: Math.max(70, d3.max(nodes, (node) => node.x + node.width)), height: y + ROW / 2, loose: true };
  }

  /** Put each block in the first column with room for it. */
  function pack(blocks, limit) {
    const columns = [];
    for (const block of blocks) {
      let column = columns.find(({ height }) => height + block.height <= limit);
      if (!column) columns.push((column = { places: [], width: 0, height: 0 }));
      column.places.push({ block, top: column.height });
      column.width = Math.max(column.width, block.width);
      column.height += block.height + PART_GAP.y;
    }
    const width = d3.sum(columns, (column) => column.width + PART_GAP.x) - PART_GAP.x;
    return { columns, width, height: d3.max(columns, (column) => column.height) - PART_GAP.y };
  }

  function arrange(forest, view, legible, staggered) {
    const blocks = forest.parts.map((roots) => treeBlock(roots, staggered));
    if (forest.loose.length) {
      const square = Math.sqrt(d3.sum(forest.loose, (node) => node.width + 8) * ROW);
      blocks.push(looseBlock(forest.loose, Math.max(square, d3.median(blocks, (block) => block.width) ?? view.width / 2)));
    }
    if (!blocks.length) return { nodes: [], width: 1, height: 1, scale: 1 };
    const total = d3.sum(blocks, (block) => block.height + PART_GAP.y);
    const tallest = d3.max(blocks, (block) => block.height);
    const scale = ({ width, height }) => Math.min(view.width / width, view.height / height);
    const limits = d3.range(25).map((step) => total * (tallest / total) ** (step / 24) + 1);
    // A drawing that is too large had better run off the bottom than be cut at the side.
    const merit = (packing) => Math.min(1, scale(packing)) * (packing.width * legible > view.width ? 0.75 : 1);
    const best = d3.greatest(limits.map((limit) => pack(blocks, limit)), merit);

    const drawing = { nodes: [], width: best.width, height: best.height, scale: scale(best) };
    let left = 0;
    for (const column of best.columns) {
      for (const { block, top } of column.places) {
        if (block.loose) drawing.looseHeading = { x: left, y: top + HEADING - 8 };
        for (const node of block.nodes) drawing.nodes.push(Object.assign(node, { x: node.x + left, entry: node.entry + left, y: node.y + top }));
      }
      left += column.width + PART_GAP.x;
    }
    return drawing;
  }

  /**
   * Give x and y to the nodes that are not folded away, so that they best fill the view. Leaves are
   * staggered only if that alone brings the drawing up to the scale `legible`. Rows move up to
   * `spread` times as far apart where there is room.
   */
  NSC.arrange = (forest, view, { legible, spread }) => {
    let drawing = arrange(forest, view, legible, false);
    if (drawing.scale < legible) drawing = arrange(forest, view, legible, true);
    if (drawing.scale < legible) drawing = arrange(forest, view, legible, false);
    const stretch = Math.max(1, Math.min(spread, view.height / (drawing.height * drawing.scale)));
    for (const placed of [...drawing.nodes, drawing.looseHeading ?? {}]) placed.y *= stretch;
    return { ...drawing, height: drawing.height * stretch };
  };
})();
