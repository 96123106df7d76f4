// Where a graph's nodes go: layers from left to right, with separate parts packed side by side.
"use strict";

window.NSC = window.NSC || {};

(() => {
  const ROW = 25;
  const LAYER_GAP = 50;
  const PART_GAP = { x: 30, y: 16 };
  const HEADING = 24;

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

  /** One row for each leaf, and each parent level with the middle of its children. */
  function treeBlock(roots) {
    const [nodes, stack, widths] = [[], d3.reverse(roots), []];
    let rows = 0;
    while (stack.length) {
      const node = stack.pop();
      nodes.push(node);
      widths[node.depth] = Math.max(widths[node.depth] ?? 0, node.width);
      if (node.folded || !node.held.length) node.y = (rows++ + 0.5) * ROW;
      else for (const child of d3.reverse(node.held)) stack.push(child);
    }
    const lefts = d3.cumsum([0, ...widths.map((width) => width + LAYER_GAP)]);
    for (const node of d3.reverse(nodes)) {
      node.x = lefts[node.depth];
      if (!node.folded && node.held.length) node.y = (node.held[0].y + node.held.at(-1).y) / 2;
    }
    return { nodes, width: lefts.at(-1) - LAYER_GAP, height: rows * ROW };
  }

  function looseBlock(nodes, width) {
    let [x, y] = [0, HEADING + ROW / 2];
    for (const node of nodes) {
      if (x && x + node.width > width) [x, y] = [0, y + ROW];
      Object.assign(node, { x, y });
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

  /** Give x and y to the nodes that are not folded away, so that they best fill the view. */
  NSC.arrange = (forest, view) => {
    const blocks = forest.parts.map(treeBlock);
    if (forest.loose.length) {
      const square = Math.sqrt(d3.sum(forest.loose, (node) => node.width + 8) * ROW);
      blocks.push(looseBlock(forest.loose, Math.max(square, d3.median(blocks, (block) => block.width) ?? view.width / 2)));
    }
    if (!blocks.length) return { nodes: [], width: 1, height: 1, scale: 1 };
    const total = d3.sum(blocks, (block) => block.height + PART_GAP.y);
    const tallest = d3.max(blocks, (block) => block.height);
    const scale = ({ width, height }) => Math.min(view.width / width, view.height / height);
    const limits = d3.range(25).map((step) => total * (tallest / total) ** (step / 24) + 1);
    const best = d3.greatest(limits.map((limit) => pack(blocks, limit)), (packing) => Math.min(1, scale(packing)));

    const drawing = { nodes: [], width: best.width, height: best.height, scale: scale(best) };
    let left = 0;
    for (const column of best.columns) {
      for (const { block, top } of column.places) {
        if (block.loose) drawing.looseHeading = { x: left, y: top + HEADING - 8 };
        for (const node of block.nodes) drawing.nodes.push(Object.assign(node, { x: node.x + left, y: node.y + top }));
      }
      left += column.width + PART_GAP.x;
    }
    return drawing;
  };
})();
