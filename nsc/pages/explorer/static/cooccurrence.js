// Which cluster's spans follow which: a small chart over spacing for each ordered pair.

import { addSvgGlyph, bitmap, colour } from "./glyphs.js";
import { cursor, isShortcut, onReach, pointOut } from "./keyboard.js";
import { PAD, drawRows, parts, stepFrom, within } from "./rows.js";
import { current, selectCluster, selectPair } from "./state.js";
import { apart, count, label, named, number } from "./wording.js";

const INSET = 3;
const MOVES = { ArrowUp: [-1, 0], ArrowDown: [1, 0], ArrowLeft: [0, -1], ArrowRight: [0, 1] };

function drawAxis({ state, overview, rows }, sizes, width) {
  d3.select("#cooccurrence-axis").attr("width", width).attr("height", 30)
    .selectChildren().data(rows, (cluster) => cluster).join((enter) => {
      const column = enter.append("g").on("click", (_, cluster) => selectCluster(cluster));
      addSvgGlyph(column, (cluster) => cluster).attr("href", bitmap);
      column.append("text").attr("y", 17).attr("text-anchor", "middle").attr("font-size", 10).text((cluster) => cluster);
      return column;
    })
    .attr("transform", (_, column) => `translate(${PAD + (column + 0.5) * sizes.cell},10)`)
    .attr("font-weight", (cluster) => (cluster === state.pair?.[1] ? 700 : null))
    .call(NSC.tip, (cluster) => named(overview, cluster));
}

export function drawCooccurrence(scene, sizes) {
  const { state, overview, brushed, rows } = scene;
  const [svg, width] = [d3.select("#cooccurrence"), PAD + sizes.cell * rows.length + 1];
  const [counts, overlay] = [(brushed ?? overview).cooccurrence, brushed?.overlay?.cooccurrence];
  const spacings = counts[0][0].length;
  const bar = (sizes.cell - 2 * INSET) / spacings;
  const barX = (column, spacing) => PAD + column * sizes.cell + INSET + spacing * bar;
  drawAxis(scene, sizes, width);

  // One path a row keeps a redraw of all 12,500 bars quick.
  const bars = (values) => (left) => {
    // A length brush rescales only its own row, so that other bars stand still beside its column.
    const whole = (left === state.lengths?.[0] ? counts : overview.cooccurrence)[left];
    const scale = (sizes.row - 8) / (d3.max(rows, (right) => Math.max(...whole[right])) || 1);
    const draw = (column, value, spacing) =>
      value ? `M${barX(column, spacing).toFixed(1)},${sizes.row - 3}v${-Math.max(0.7, value * scale).toFixed(1)}h${(bar * 0.82).toFixed(1)}V${sizes.row - 3}z` : "";
    return rows.flatMap((right, column) => values[left][right].map((value, spacing) => draw(column, value, spacing))).join("");
  };
  const groups = drawRows(svg.classed("dimmed", Boolean(overlay)), scene, sizes, width);
  parts(groups, "path", "bars", (left) => [left]).attr("d", bars(counts)).attr("fill", colour);
  parts(groups, "path", "overlay", (left) => (overlay ? [left] : [])).attr("d", bars(overlay));

  const [back, front] = [svg.select(".back"), parts(svg, "g", "front")];
  parts(parts(back, "g", "uprights"), "path", "rule")
    .attr("d", d3.range(rows.length + 1).map((column) => `M${PAD + column * sizes.cell + 0.5},0v${sizes.height}`).join(""));
  const frame = (parent, name, cell) => parts(parent, "rect", name, cell ? [cell] : []).attr("rx", 2)
    .attr("x", ([, column]) => PAD + column * sizes.cell + 1).attr("y", ([row]) => row * sizes.row + 0.5)
    .attr("width", sizes.cell - 1).attr("height", sizes.row - 2);
  const chosen = state.pair?.slice(0, 2).map((cluster) => rows.indexOf(cluster));
  frame(back, "chosen", chosen).raise();
  parts(front, "path", "pointer", chosen ? [chosen] : [])
    .attr("d", ([row, column]) => `M${barX(column, state.pair[2] + 0.41)},${(row + 1) * sizes.row - 3}l3.5,5h-7z`);
  const atCursor = () => [cursor.row, cursor.column].map((cluster) => rows.indexOf(cluster));
  const placeCursor = () => frame(front, "cursor", atCursor());

  const describe = ([row, column], spacing) => {
    const [left, right] = [rows[row], rows[column]];
    const held = overlay ? `, ${number(overlay[left][right][spacing])} with a selected word` : "";
    return `${label(overview, left)}\n→ ${label(overview, right)}\n${count(counts[left][right][spacing], "time")} ${apart(spacing)}${held}`;
  };
  const select = ([row, column], spacing) => selectPair([rows[row], rows[column], spacing]);
  const tallest = ([row, column]) => d3.maxIndex((overlay ?? counts)[rows[row]][rows[column]]);

  const explain = () => {
    const isChosen = `${atCursor()}` === `${chosen}`;
    pointOut(placeCursor().node(), describe(atCursor(), isChosen ? state.pair[2] : tallest(atCursor())));
  };

  // Bars are too thin to aim at, so the first click takes a cell's tallest, and later ones a bar.
  const pointed = (event) => {
    const [x, y] = d3.pointer(event, svg.node());
    const cell = [y / sizes.row, (x - PAD) / sizes.cell].map((place) => within(Math.floor(place), rows.length));
    const isChosen = `${cell.map((place) => rows[place])}` === `${current().pair?.slice(0, 2)}`;
    return [cell, isChosen ? within(Math.floor((x - barX(cell[1], 0)) / bar), spacings) : tallest(cell)];
  };
  svg.call(NSC.tip, (_, event) => describe(...pointed(event))).call(onReach, explain)
    .on("pointermove", (event) => frame(front, "hover", pointed(event)[0]))
    .on("pointerleave", () => frame(front, "hover", null))
    .on("click", (event) => {
      [cursor.row, cursor.column] = pointed(event)[0].map((place) => rows[place]);
      placeCursor();
      select(...pointed(event));
    })
    .on("keydown", (event) => {
      if (isShortcut(event)) return;
      if (event.key in MOVES) {
        const [down, along] = MOVES[event.key];
        [cursor.row, cursor.column] = [stepFrom(rows, cursor.row, down), stepFrom(rows, cursor.column, along)];
        explain();
      } else if (["Enter", " "].includes(event.key)) select(atCursor(), tallest(atCursor()));
      else if (/^\d$/.test(event.key) && event.key < spacings) select(atCursor(), Number(event.key));
      else return;
      event.preventDefault();
    });
}
