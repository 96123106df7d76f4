// What the aligned views share: a row for each cluster, and a range brushed in one of them.

import { cursor, isShortcut, onReach, pointOut } from "./keyboard.js";
import { current, selectedClusters, setBrush } from "./state.js";

export const PAD = 8;
export const within = (value, size) => Math.max(0, Math.min(size - 1, value));

/** One child for each datum; by default a single child. */
export const parts = (parent, tag, name, data = [0]) => parent.selectChildren(`.${name}`).data(data).join(tag).classed(name, true);

/** The shown cluster that lies some rows or columns from another. */
export const stepFrom = (rows, cluster, by) => rows[within(rows.indexOf(cluster) + by, rows.length)];

/** Size the SVG, rule it and shade the selected row. Returns a group for each row. */
export function drawRows(svg, { state, rows }, sizes, width) {
  svg.attr("width", width).attr("height", sizes.height);
  const selected = rows.indexOf(selectedClusters(state)[0]);
  const back = parts(svg, "g", "back");
  parts(back, "rect", "band", selected < 0 ? [] : [selected]).attr("y", (row) => row * sizes.row).attr("width", width).attr("height", sizes.row);
  parts(back, "path", "rule").attr("d", rows.map((_, row) => `M0,${(row + 1) * sizes.row - 0.5}h${width}`).join(""));
  return parts(parts(svg, "g", "rows"), "g", "row", rows)
    .attr("data-row", (cluster) => cluster).attr("transform", (_, row) => `translate(0,${row * sizes.row})`);
}

/**
 * Let pointer and keyboard brush whole steps in one row. `toValues` and `toSteps` convert between
 * the first and last step and the range that the state holds under `key`. `describe` takes a cluster
 * and a step, or no step for the whole row.
 */
export function brushRows(svg, { state, rows }, sizes, { key, width, steps, toValues, toSteps, describe }) {
  const step = (width - 2 * PAD) / steps;
  const stepAt = (x) => within(Math.floor((x - PAD) / step), steps);
  const rowAt = (y) => within(Math.floor(y / sizes.row), rows.length);
  const brushed = (cluster) => (current()[key]?.[0] === cluster ? toSteps(current()[key].slice(1)) : null);
  const brush = (cluster, ends, entry) => setBrush(key, [cluster, ...toValues(d3.sort(ends))], entry);

  const front = parts(svg, "g", "front");
  const range = state[key] && toSteps(state[key].slice(1));
  parts(front, "rect", "range", range ? [range] : [])
    .attr("x", ([first]) => PAD + first * step).attr("width", ([first, last]) => Math.max(1, (last - first + 1) * step))
    .attr("y", rows.indexOf(state[key]?.[0]) * sizes.row + 2).attr("height", sizes.row - 4).attr("rx", 2);

  const placeCursor = () => parts(front, "rect", "cursor")
    .attr("x", 1).attr("y", rows.indexOf(cursor.row) * sizes.row + 1).attr("width", width - 2).attr("height", sizes.row - 2);
  const explain = () => pointOut(placeCursor().node(), describe(cursor.row));
  svg.call(onReach, explain);

  svg.call(NSC.tip, (_, event) => {
    const [x, y] = d3.pointer(event);
    return event.buttons ? null : describe(rows[rowAt(y)], stepAt(x));
  });

  svg.on("pointerdown", (event) => {
    if (event.button) return;
    const [x, y] = d3.pointer(event);
    const [cluster, anchor, before] = [rows[rowAt(y)], stepAt(x), brushed(rows[rowAt(y)])];
    let [reached, isSecondClick] = [null, false];
    cursor.row = cluster;
    placeCursor();
    svg.node().setPointerCapture(event.pointerId);
    // Only mouse events count clicks.
    svg.on("mousedown.brush", ({ detail }) => (isSecondClick = detail > 1)).on("pointermove.brush", (move) => {
      const now = stepAt(d3.pointer(move)[0]);
      if (now !== (reached ?? anchor)) brush(cluster, [anchor, (reached = now)], "none");
    }).on("lostpointercapture.brush", () => {
      svg.on(".brush", null);
      if (isSecondClick && reached === null) return;
      const isClickInside = reached === null && before && before[0] <= anchor && anchor <= before[1];
      if (isClickInside) setBrush(key, null);
      else brush(cluster, [anchor, reached ?? anchor]);
    });
  });

  svg.on("keydown", (event) => {
    if (isShortcut(event)) return;
    const cluster = cursor.row;
    const [down, along] = [{ ArrowUp: -1, ArrowDown: 1 }[event.key], { ArrowLeft: -1, ArrowRight: 1 }[event.key]];
    if (down) {
      cursor.row = stepFrom(rows, cluster, down);
      explain();
    } else if (along) {
      const quarter = Math.ceil(steps / 4);
      const [first, last] = brushed(cluster)?.map(Math.round) ?? [];
      if (first == null) brush(cluster, along > 0 ? [0, quarter - 1] : [steps - quarter, steps - 1]);
      else if (event.shiftKey) brush(cluster, [first, Math.max(first, within(last + along, steps))]);
      else if (first + along >= 0 && last + along < steps) brush(cluster, [first + along, last + along]);
    } else if (["Delete", "Backspace"].includes(event.key)) setBrush(key, null);
    else return;
    event.preventDefault();
  });
}
