// The charts of how far runs agree.
"use strict";

/** A copy of a figure under a title and notes, so that its file explains itself. */
NSC.captioned = (svg, title, notes) => {
  const figure = d3.select(svg.isConnected ? NSC.standalone(svg) : svg);
  const [x, y, drawnWidth, height] = figure.attr("viewBox").split(/[ ,]+/).map(Number);
  const width = Math.max(drawnWidth, 440);
  const lines = [title, ...notes].flatMap((text, i) => {
    const [size, weight] = i ? [11, 400] : [13, 600];
    const wrapped = [""];
    for (const piece of text.match(/\S{1,30}\s*/gu) ?? []) {
      if (NSC.textWidth(wrapped.at(-1) + piece, size, weight) > width - 16) wrapped.push("");
      wrapped[wrapped.length - 1] += piece;
    }
    return wrapped.map((line) => ({ line, size, weight }));
  });
  const top = 16 * lines.length + 14;
  figure.append("g").attr("fill", NSC.token("ink")).attr("font-family", NSC.token("font")).selectAll("text").data(lines).join("text")
    .attr("x", x + 8).attr("y", (_, i) => y - top + 16 * (i + 1)).attr("font-size", ({ size }) => size).attr("font-weight", ({ weight }) => weight).text(({ line }) => line);
  return figure.attr("viewBox", [x, y - top, width, height + top].join(" ")).attr("width", width).attr("height", height + top).node();
};

/** A table of colours. value(i, j) lies between `least` and 1, or is null where it is undefined. */
NSC.agreementGrid = (parent, labels, value, least, onCell) => {
  const [n, MOST_WITH_NUMBERS] = [labels.length, 16];
  const names = labels.map((label, i) => `${i + 1}: ${NSC.shorten(label, 36)}`);
  const left = d3.max(names, (name) => NSC.textWidth(name, 11)) + 10;
  const cell = Math.max(n <= MOST_WITH_NUMBERS ? 34 : 15, Math.min(56, (440 - left) / n));
  const width = Math.max(440, left + n * cell + 2);
  const svg = NSC.canvas(parent, width, n * cell + 60, "Agreement between every two runs").style("min-width", `${0.8 * width}px`);
  const grid = svg.append("g").attr("transform", `translate(${left},20)`);
  names.forEach((name, i) => {
    grid.append("text").attr("x", 4 - left).attr("y", (i + 0.5) * cell + 4).text(name);
    grid.append("text").attr("x", (i + 0.5) * cell).attr("y", -6).attr("text-anchor", "middle").text(i + 1);
  });
  const text = ([i, j]) => (value(i, j) == null ? "–" : value(i, j).toFixed(2));
  const paint = (level) => (level == null ? NSC.token("sunken") : d3.interpolateLab("#fff", level < 0 ? "#e9b07a" : "#6fa3d6")(Math.abs(level)));
  const cells = grid.selectAll("g").data(d3.cross(d3.range(n), d3.range(n)).filter(([i, j]) => i !== j)).join("g")
    .attr("class", "cell").attr("data-runs", String).attr("transform", ([i, j]) => `translate(${j * cell},${i * cell})`)
    .on("click", (_, [i, j]) => onCell(i, j)).call(NSC.marks, svg, ([i, j]) => `${labels[i]}\n${labels[j]}\n${text([i, j])}`);
  cells.append("rect").attr("width", cell - 1).attr("height", cell - 1).attr("rx", 3).attr("fill", ([i, j]) => paint(value(i, j)));
  if (n <= MOST_WITH_NUMBERS) cells.append("text").attr("class", "title").attr("x", cell / 2).attr("y", cell / 2 + 4).attr("text-anchor", "middle").text(text);

  const place = d3.scaleLinear([least, 1], [0, 160]);
  const scale = svg.append("g").attr("class", "axis scale").attr("transform", `translate(${Math.min(left, width - 170)},${n * cell + 38})`);
  scale.selectAll("rect").data(d3.range(0, 160, 8)).join("rect").attr("x", (x) => x).attr("y", -10).attr("width", 8.5).attr("height", 10).attr("fill", (x) => paint(place.invert(x + 4)));
  scale.call(d3.axisBottom(place).ticks(2).tickSize(3));
};

/** Points are {x, y, title}; `labels` name the two axes. */
NSC.scoreScatter = (parent, points, labels) => {
  const [width, height] = [440, 330];
  const svg = NSC.canvas(parent, width, height, "Each pair's score in one run against the other");
  const x = d3.scaleLinear(d3.extent(points, (point) => point.x), [62, width - 14]).nice();
  const y = d3.scaleLinear(d3.extent(points, (point) => point.y), [height - 40, 10]).nice();
  svg.append("g").attr("class", "axis").attr("transform", `translate(0,${height - 40})`).call(d3.axisBottom(x).ticks(5).tickFormat(d3.format("~g")).tickSize(3));
  svg.append("g").attr("class", "axis").attr("transform", "translate(62,0)").call(d3.axisLeft(y).ticks(5).tickFormat(d3.format("~g")).tickSize(3));
  svg.append("text").attr("x", (width + 48) / 2).attr("y", height - 6).attr("text-anchor", "middle").text(NSC.shorten(labels[0], 56));
  svg.append("text").attr("transform", `translate(12,${height / 2 - 15}) rotate(-90)`).attr("text-anchor", "middle").text(NSC.shorten(labels[1], 44));
  svg.append("g").attr("fill", NSC.token("series-1")).attr("fill-opacity", points.length > 300 ? 0.3 : 0.6).selectAll("circle").data(points).join("circle")
    .attr("class", "point").attr("cx", (point) => x(point.x)).attr("cy", (point) => y(point.y)).attr("r", 2.6).call(NSC.marks, svg, (point) => point.title);
};
