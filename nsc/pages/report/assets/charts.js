// Small charts, each drawn into a selection. They carry their own legends, so exports do too.
"use strict";

(() => {
  const SHAPES = [d3.symbolCircle, d3.symbolTriangle, d3.symbolSquare, d3.symbolDiamond, d3.symbolCross, d3.symbolStar, d3.symbolWye];
  const DASHES = [null, "6 3", "2 3", "8 3 2 3"];
  const colour = (series) => NSC.token(`series-${(series % 8) + 1}`);
  const shape = (series, area) => d3.symbol(SHAPES[series % SHAPES.length], area)();

  NSC.number = (value) => (value == null ? "–" : d3.format(Math.abs(value) < 1000 ? ".3~g" : ",.0f")(value));

  NSC.canvas = (parent, width, height, label) =>
    parent.append("svg").attr("class", "chart").attr("viewBox", `0 0 ${width} ${height}`).attr("role", "img").attr("aria-label", label);

  /** Give a chart's marks a tooltip. The arrow keys step through them in order, and Enter clicks. */
  NSC.marks = (marks, svg, text) => {
    const all = marks.call(NSC.tip, text).nodes();
    let place = 0;
    const leave = () => {
      marks.classed("reached", false);
      NSC.hideTip();
    };
    const reach = () => {
      leave();
      if (!all.length || !svg.node().matches(":focus-visible")) return;
      const mark = d3.select(all[place]).classed("reached", true);
      all[place].scrollIntoView({ block: "nearest" });
      const { right, bottom } = all[place].getBoundingClientRect();
      NSC.showTip(text(mark.datum()), right, bottom);
      svg.attr("aria-valuenow", place + 1).attr("aria-valuetext", text(mark.datum()));
    };
    svg.attr("tabindex", 0).attr("role", "slider").attr("aria-valuemin", 1).attr("aria-valuemax", all.length).attr("aria-valuenow", 1)
      .on("focus", reach).on("blur", leave).on("keydown", (event) => {
        const step = { ArrowRight: 1, ArrowDown: 1, ArrowLeft: -1, ArrowUp: -1, PageDown: 10, PageUp: -10, End: Infinity, Home: -Infinity }[event.key];
        if (event.key === "Enter") all[place]?.dispatchEvent(new Event("click"));
        if (!step || event.altKey || event.ctrlKey || event.metaKey) return;
        event.preventDefault();
        place = Math.max(0, Math.min(all.length - 1, place + step));
        reach();
      });
  };

  /** The ticks of x are at `marked`, if those are few, and else at round whole numbers. */
  function axes(svg, x, y, marked = []) {
    const [left, right] = x.range();
    const ticks = marked.length && marked.length < 6 ? marked : x.ticks(Math.max(2, (right - left) / 70)).filter(Number.isInteger);
    svg.append("g").attr("class", "axis").attr("transform", `translate(0,${y.range()[0]})`)
      .call(d3.axisBottom(x).tickValues(ticks).tickFormat(d3.format("~s")).tickSize(3).tickSizeOuter(0));
    svg.append("g").attr("class", "axis").attr("transform", `translate(${left},0)`)
      .call(d3.axisLeft(y).ticks(4).tickFormat(d3.format("~g")).tickSize(3).tickSizeOuter(0));
  }

  /** Draw a legend from the top left, and give its height. */
  function legend(svg, names, width) {
    let [x, y] = [4, 10];
    names.forEach((name, series) => {
      const label = NSC.shorten(name, 44);
      const needed = NSC.textWidth(label, 11) + 28;
      if (x > 4 && x + needed > width) [x, y] = [4, y + 16];
      svg.append("path").attr("d", shape(series, 40)).attr("transform", `translate(${x + 5},${y})`).attr("fill", colour(series));
      svg.append("text").attr("x", x + 14).attr("y", y + 4).text(label);
      x += needed;
    });
    return y + 12;
  }

  /** Points are {x, y, series, title}. Both axes have one scale, so distances are true. */
  NSC.scatter = (parent, points, names, width = 336) => {
    const svg = NSC.canvas(parent, width, 1, `States of ${names.join(" and ")} in two dimensions`);
    const top = legend(svg, names, width);
    const height = top + 0.6 * width;
    svg.attr("viewBox", `0 0 ${width} ${height}`);
    svg.append("rect").attr("y", top).attr("width", width).attr("height", height - top).attr("rx", 6).attr("fill", NSC.token("page"));
    const [[x0, x1], [y0, y1]] = [d3.extent(points, (point) => point.x), d3.extent(points, (point) => point.y)];
    const unit = Math.min((width - 24) / (x1 - x0 || 1e-9), (height - top - 24) / (y1 - y0 || 1e-9));
    svg.append("g").selectAll("path").data(points).join("path").attr("class", "point")
      .attr("d", (point) => shape(point.series, 34)).attr("fill", (point) => colour(point.series)).attr("fill-opacity", 0.75)
      .attr("transform", ({ x, y }) => `translate(${width / 2 + (x - (x0 + x1) / 2) * unit},${(height + top) / 2 - (y - (y0 + y1) / 2) * unit})`)
      .call(NSC.marks, svg, (point) => point.title);
    return svg;
  };

  /** Two member clouds with their conceptors' ellipses. `names` are each term's, then its members'. */
  NSC.nesting = (parent, clouds, names) => {
    const [width, reach] = [336, 1.1];
    const svg = NSC.canvas(parent, width, 1, `The clouds of ${names[0][0]} and ${names[1][0]}`);
    const top = legend(svg, names.map(([term]) => term), width);
    const unit = width / 2 / reach;
    const heights = clouds.flatMap(({ labels, radii: [long, short], angle }) =>
      [Math.hypot(long * Math.sin(angle * Math.PI / 180), short * Math.cos(angle * Math.PI / 180)), ...labels.filter((_, i) => i % 2).map(Math.abs)]);
    const half = (d3.max(heights) + 0.08) * unit;
    const plane = svg.attr("viewBox", `0 0 ${width} ${top + 2 * half}`).append("g").attr("transform", `translate(${width / 2},${top + half})`);
    clouds.forEach(({ radii, angle }, series) => plane.append("ellipse").attr("class", "conceptor")
      .attr("rx", Math.max(radii[0] * unit, 1.5)).attr("ry", Math.max(radii[1] * unit, 1.5)).attr("transform", `rotate(${-angle})`)
      .attr("fill", colour(series)).attr("fill-opacity", 0.12).attr("stroke", colour(series)).attr("stroke-width", 1.4));
    clouds.forEach(({ points, labels }, series) => names[series].forEach((name, i) => {
      const [[x, y], [left, up]] = [points, labels].map((flat) => [flat[2 * i] * unit, -flat[2 * i + 1] * unit]);
      plane.append("path").datum(name).attr("class", "point").attr("d", shape(series, i ? 14 : 40)).attr("transform", `translate(${x},${y})`).attr("fill", colour(series));
      if (labels[2 * i] == null) return;
      const edge = left - Math.sign(left - x) * (NSC.textWidth(name, 10) / 2 + 1);
      plane.append("path").attr("d", `M${x},${y}L${edge},${up}`).attr("stroke", colour(series)).attr("stroke-opacity", 0.35).attr("stroke-width", 0.6);
      plane.append("text").attr("class", "member").attr("x", left).attr("y", up + 3).attr("text-anchor", "middle").text(name)
        .style("font-size", "10px").style("font-weight", i ? null : 700).style("fill", colour(series));
    }));
    plane.selectAll(".point").call(NSC.marks, svg, (name) => name);
    return svg;
  };

  /** `values` are evenly spaced among `count` falling eigenvalues. Those that do not count are pale. */
  NSC.spectrum = (parent, { values, counts, middle, count }, [above, below]) => {
    const [width, height] = [336, 160];
    const svg = NSC.canvas(parent, width, height, "Eigenvalues of the difference of the conceptors");
    const reach = d3.max(values, Math.abs) || 1;
    const x = d3.scaleLinear([0, count], [44, width - 8]);
    const y = d3.scaleLinear([-reach, reach], [height - 20, 8]).nice(4);
    const step = (x(count) - x(0)) / values.length;
    svg.append("g").selectAll("rect").data(values).join("rect").attr("class", "eigenvalue")
      .attr("x", (_, i) => x(0) + i * step).attr("width", step > 3 ? step - 1 : step)
      .attr("y", (value) => y(Math.max(value, 0))).attr("height", (value) => Math.abs(y(value) - y(0)))
      .attr("fill", (value) => colour(value > 0 ? 0 : 1)).attr("fill-opacity", (_, i) => (counts[i] ? 1 : 0.25))
      .classed("counted", (_, i) => counts[i]).attr("stroke", (_, i) => (middle.includes(i) ? NSC.token("ink") : null)).attr("stroke-width", 1.5)
      .call(NSC.marks, svg, NSC.number);
    axes(svg, x, y);
    svg.append("text").attr("x", width - 8).attr("y", 16).attr("text-anchor", "end").text(`↑ more in ${NSC.shorten(above, 18)}`);
    svg.append("text").attr("x", 52).attr("y", height - 26).text(`↓ more in ${NSC.shorten(below, 18)}`);
    return svg;
  };

  /**
   * A grid of line charts. A panel is {title, series: [{x, y}], wide?, domain?}; with `names`, the
   * series get a legend and a symbol at each point.
   */
  NSC.lines = (parent, panels, { label, axis, names = [], width = 600, rowHeight = 140 }) => {
    const svg = NSC.canvas(parent, width, 1, label);
    let [top, column] = [names.length ? legend(svg, names, width) : 0, 0];
    for (const panel of panels) {
      const [left, span] = [(column * width) / 2, panel.wide ? width : width / 2];
      const series = panel.series.map(({ x, y }) => d3.zip(x, y).filter(([, value]) => value != null));
      const [low, high] = panel.domain ?? d3.extent(series.flat(), (point) => point[1]);
      const [first, last] = d3.extent(series.flat(), (point) => point[0]);
      const x = d3.scaleLinear(first === last ? [first - 1, last + 1] : [first, last], [left + 52, left + span - 14]);
      const y = d3.scaleLinear(low === high ? [low, low + 1] : [low, high], [top + rowHeight - 22, top + 24]).nice(4);
      const group = svg.append("g").attr("class", "panel");
      group.append("text").attr("class", "title").attr("x", left + 52).attr("y", top + 16).text(panel.title);
      axes(group, x, y, [...new Set(series.flat().map(([at]) => at))]);
      series.forEach((points, i) => {
        group.append("path").attr("class", "trace").attr("fill", "none").attr("stroke", colour(i)).attr("stroke-width", 1.6)
          .attr("stroke-dasharray", DASHES[i % DASHES.length]).attr("d", d3.line(([at]) => x(at), ([, value]) => y(value))(points));
        if (!names.length) return;
        group.append("g").selectAll("path").data(points).join("path").attr("class", "point").attr("d", shape(i, 40)).attr("fill", colour(i))
          .attr("transform", ([at, value]) => `translate(${x(at)},${y(value)})`);
      });
      const marks = series.flatMap((points, i) => points.map(([at, value]) => ({ at, value, name: names[i] })));
      group.append("rect").attr("data-screen-only", "").attr("x", left).attr("y", top).attr("width", span).attr("height", rowHeight).attr("fill", "transparent")
        .call(NSC.tip, (_, event) => {
          const [px, py] = d3.pointer(event);
          const near = d3.least(marks, ({ at, value }) => Math.hypot(x(at) - px, y(value) - py));
          return near && `${near.name ?? panel.title}\n${axis} ${near.at.toLocaleString("en")}: ${NSC.number(near.value)}`;
        });
      column = panel.wide ? 0 : 1 - column;
      if (!column || panel === panels.at(-1)) top += rowHeight;
    }
    svg.append("text").attr("x", width / 2).attr("y", top + 10).attr("text-anchor", "middle").text(axis);
    return svg.attr("viewBox", `0 0 ${width} ${top + 16}`);
  };

  /** Add a table. A cell is text, a number's text as {number}, {link, action} or {text, hint}. */
  NSC.table = (parent, header, rows) => {
    const table = parent.append("table");
    if (header) {
      table.append("thead").append("tr").selectAll("th").data(header).join("th")
        .classed("number", (_, i) => rows[0]?.[i].number != null).text((name) => name);
    }
    table.append("tbody").selectAll("tr").data(rows).join("tr").classed("current", (row) => row.current)
      .selectAll("td").data((row) => row).join("td").each(function fill(cell) {
        const td = d3.select(this);
        if (cell.action) td.append("button").attr("class", "link").text(cell.link).on("click", cell.action);
        else if (cell.text) td.text(cell.text).append("span").attr("class", "hint").text(cell.hint);
        else td.classed("number", cell.number != null).text(cell.number ?? cell);
      });
    return table;
  };
})();
