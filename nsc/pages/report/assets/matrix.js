// The matrix of what decided: parents down the side, children along the top.
"use strict";

(() => {
  const SHADES = 24;
  const LABELLED_CELL = 12;

  /**
   * `values` holds the rows in turn, with null off the shortlist. `dots` are the [row, column] of
   * drawn arcs. `range` fixes the ends of a scale of shares. Unless `enlarged`, a long list labels only as many terms as fit.
   */
  NSC.matrix = (parent, { labels, values, measure, format, range, dots, enlarged, onCell }) => {
    const n = labels.length;
    const cell = Math.min(40, enlarged ? Math.max(LABELLED_CELL + 1, 480 / n) : 480 / n);
    const names = labels.map((label) => NSC.shorten(label, 18));
    const margin = d3.max(names, (name) => NSC.textWidth(name, 11)) + 10;
    const side = cell * n;
    const [width, height] = [Math.max(margin + side + 8, 380), margin + side + 44];
    const svg = NSC.canvas(parent, width, height, `${measure} of each parent, by row, over each child, by column`);
    if (enlarged) svg.classed("enlarged", true).attr("width", width).attr("height", height);
    const grid = svg.append("g").attr("transform", `translate(${margin},${margin})`);

    // A few extreme scores would wash out the rest, so each side's scale ends at a high quantile.
    const reach = (sign) => d3.quantile(values.filter((value) => value * sign > 0), n > 30 ? 0.99 : 1, Math.abs) ?? 0;
    const [low, high] = range?.map(Math.abs) ?? [reach(-1), reach(1)];
    const shade = (value) => (value ? Math.round(SHADES * Math.max(-1, Math.min(1, value / (value > 0 ? high : low)))) : 0);
    const paint = (level) => d3.interpolateLab("#fff", level > 0 ? "#0b4a85" : "#e9b07a")(Math.abs(level) / SHADES);
    const squares = d3.group(d3.range(n * n), (k) => (values[k] == null ? null : shade(values[k])));
    // One path a shade keeps tens of thousands of cells quick, and still a vector drawing.
    grid.append("g").attr("transform", `scale(${cell})`).attr("shape-rendering", "crispEdges").selectAll("path").data(squares).join("path")
      .attr("fill", ([level]) => (level == null ? NSC.token("line") : paint(level)))
      .attr("d", ([, places]) => places.map((k) => `M${k % n},${Math.floor(k / n)}h1v1h-1z`).join(""));
    const dot = (selection, radius) => selection.attr("r", radius).attr("fill", "#fff").attr("stroke", NSC.token("ink")).attr("stroke-width", radius / 3);
    grid.append("g").selectAll("circle").data(dots).join("circle").attr("class", "drawn").call(dot, Math.min(4, cell * 0.3))
      .attr("cx", ([, column]) => (column + 0.5) * cell).attr("cy", ([row]) => (row + 0.5) * cell);

    const labelled = [];
    const parentsFirst = d3.sort(d3.range(n), (i) => -dots.filter(([row]) => row === i).length);
    for (const i of parentsFirst) if (labelled.every((j) => Math.abs(i - j) * cell >= LABELLED_CELL)) labelled.push(i);
    const corner = margin - 6;
    const [sideLabels, topLabels, cover] = [[0, corner, margin, side + 6], [corner, 0, side + 6, margin], [0, 0, corner, corner]].map(([x, y, across, down]) => {
      const group = svg.append("g").attr("class", "labels");
      group.append("rect").attr("x", x).attr("y", y).attr("width", across).attr("height", down).attr("fill", "#fff");
      return group;
    });
    for (const i of labelled) {
      const middle = margin + (i + 0.5) * cell + 4;
      sideLabels.append("text").attr("x", margin - 5).attr("y", middle).attr("text-anchor", "end").text(names[i]);
      topLabels.append("text").attr("transform", `translate(${middle},${margin - 5}) rotate(-90)`).text(names[i]);
    }
    // A style, which exports drop, keeps the labels in sight while the cells scroll.
    const follow = () => {
      const { scrollLeft: x, scrollTop: y } = parent.node();
      for (const [group, across, down] of [[sideLabels, x, 0], [topLabels, 0, y], [cover, x, y]]) group.style("transform", `translate(${across}px,${down}px)`);
    };
    parent.on("scroll", follow);
    follow();

    const at = (event) => d3.pointer(event).reverse().map((place) => Math.max(0, Math.min(n - 1, Math.floor(place / cell))));
    grid.append("rect").attr("class", "cells").attr("width", side).attr("height", side).attr("fill", "transparent").attr("stroke", NSC.token("line"))
      .on("click", (event) => onCell(...at(event)))
      .call(NSC.tip, (_, event) => {
        const [row, column] = at(event);
        const value = values[row * n + column];
        return row !== column && `${labels[row]} > ${labels[column]}\n${value == null ? "not scored" : `${measure.toLowerCase()} ${format(value)}`}`;
      });

    const key = svg.append("g").attr("transform", `translate(${width - 300},${margin + side + 12})`);
    const levels = d3.range(low ? -SHADES : 0, (high ? SHADES : 0) + 1);
    const x = d3.scaleBand(levels, [0, 180]);
    key.selectAll("rect").data(levels).join("rect").attr("x", x).attr("width", x.bandwidth() + 0.5).attr("height", 9).attr("fill", paint);
    for (const [level, value] of new Map([[levels[0], -low], [levels.at(-1), high], [0, 0]])) {
      const beyond = level && values.some((other) => other != null && (other - value) * level > 0) ? (level > 0 ? "≥ " : "≤ ") : "";
      key.append("text").attr("x", x(level) + x.bandwidth() / 2).attr("y", 23).attr("text-anchor", "middle").text(beyond + (range ? NSC.percent : NSC.number)(value));
    }
    key.append("text").attr("x", -8).attr("y", 9).attr("text-anchor", "end").text(measure);
    key.append("circle").attr("cx", 225).attr("cy", 5).call(dot, 3.5);
    key.append("text").attr("x", 234).attr("y", 9).text("drawn arc");
    return svg;
  };
})();
