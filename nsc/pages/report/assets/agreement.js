// The charts of how far runs agree.
"use strict";

/** A table of colours. value(i, j) is at most 1, or null where it is undefined. */
NSC.agreementGrid = (parent, labels, value, onCell) => {
  const n = labels.length;
  const names = labels.map((label, i) => `${NSC.shorten(label, 36)}  ${i + 1}`);
  const left = d3.max(names, (name) => NSC.textWidth(name, 11)) + 10;
  const cell = Math.max(13, Math.min(56, (440 - left) / n));
  const svg = NSC.canvas(parent, Math.max(440, left + n * cell + 2), n * cell + 22, "Agreement between every two runs");
  const grid = svg.append("g").attr("transform", `translate(${left},20)`);
  names.forEach((name, i) => {
    grid.append("text").attr("x", -6).attr("y", (i + 0.5) * cell + 4).attr("text-anchor", "end").text(name);
    grid.append("text").attr("x", (i + 0.5) * cell).attr("y", -6).attr("text-anchor", "middle").text(i + 1);
  });
  const text = ([i, j]) => (value(i, j) == null ? "–" : value(i, j).toFixed(2));
  const paint = (level) => (level == null ? NSC.token("sunken") : d3.interpolateLab("#fff", level < 0 ? "#e9b07a" : "#6fa3d6")(Math.abs(level)));
  const cells = grid.selectAll("g").data(d3.cross(d3.range(n), d3.range(n)).filter(([i, j]) => i !== j)).join("g")
    .attr("class", "cell").attr("data-runs", String).attr("transform", ([i, j]) => `translate(${j * cell},${i * cell})`)
    .on("click", (_, [i, j]) => onCell(i, j)).call(NSC.tip, ([i, j]) => `${labels[i]}\n${labels[j]}\n${text([i, j])}`);
  cells.append("rect").attr("width", cell - 1).attr("height", cell - 1).attr("rx", 3).attr("fill", ([i, j]) => paint(value(i, j)));
  if (cell >= 28) cells.append("text").attr("class", "title").attr("x", cell / 2).attr("y", cell / 2 + 4).attr("text-anchor", "middle").text(text);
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
    .attr("class", "point").attr("cx", (point) => x(point.x)).attr("cy", (point) => y(point.y)).attr("r", 2.6).call(NSC.tip, (point) => point.title);
};
