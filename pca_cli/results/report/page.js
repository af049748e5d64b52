"use strict";
// The scores, drawn again so that they can be pointed at, searched and switched. Text only ever goes in as text.
const data = JSON.parse(document.getElementById("data").textContent);
const explorer = document.getElementById("explorer");
const count = data.numbers.length;
const flagged = new Set(data.flagged);
const ROW_ORDER = -1;
const MOST_NAMED = 12;
const CORNERS = {
  s: [[-.85, -.85], [.85, -.85], [.85, .85], [-.85, .85]],
  "^": [[0, -1.2], [1.1, .9], [-1.1, .9]],
  v: [[0, 1.2], [1.1, -.9], [-1.1, -.9]],
  D: [[0, -1.2], [1.2, 0], [0, 1.2], [-1.2, 0]],
};

function add(parent, tag, attributes = {}, text = "") {
  const isDrawn = tag === "svg" || parent instanceof SVGElement;
  const element = isDrawn ? document.createElementNS("http://www.w3.org/2000/svg", tag) : document.createElement(tag);
  for (const [name, value] of Object.entries(attributes)) element.setAttribute(name, value);
  element.textContent = text;
  return parent.appendChild(element);
}

function mark(parent, entry, x, y, size, attributes = {}) {
  const corners = CORNERS[entry.marker];
  if (!corners) return add(parent, "circle", { cx: x, cy: y, r: size, fill: entry.colour, ...attributes });
  const points = corners.map(([u, v]) => `${x + u * size},${y + v * size}`).join(" ");
  return add(parent, "polygon", { points, fill: entry.colour, ...attributes });
}

function chooser(id, label, options, chosen) {
  const select = add(add(controls, "label", {}, label), "select", { id });
  for (const [value, name] of options) add(select, "option", { value }, name);
  select.value = chosen;
  select.addEventListener("change", draw);
  return select;
}

const nameOf = (i) => data.labels?.[i] || `row ${data.numbers[i]}`;
const axisName = (axis) => (axis === ROW_ORDER ? "Row" : data.axes[axis]);
const valuesOn = (axis) => (axis === ROW_ORDER ? data.numbers : data.scores[axis].map((n) => n * data.units[axis]));
const rounded = (value, digits) => String(Number(value.toPrecision(digits)));

function extent(values, reach) {
  const low = values.reduce((a, b) => Math.min(a, b), reach ? -reach : Infinity);
  const high = values.reduce((a, b) => Math.max(a, b), reach || -Infinity);
  return { middle: (low + high) / 2, span: 1.1 * (high - low) || 1 };
}

function ticks({ middle, span }, pixels) {
  const rough = span / (pixels / 70), power = 10 ** Math.floor(Math.log10(rough));
  const step = power * [1, 2, 5, 10].find((multiple) => multiple * power >= rough);
  const first = Math.ceil((middle - span / 2) / step), last = Math.floor((middle + span / 2) / step);
  return Array.from({ length: last - first + 1 }, (_, i) => (first + i) * step);
}

function drawFrame(svg, box, axes, ranges, place) {
  const line = (x1, y1, x2, y2, value) => add(svg, "line", { x1, y1, x2, y2, stroke: value ? "#f0f0f0" : "#bbb" });
  for (const value of ticks(ranges[0], box.width)) {
    const [x] = place(value, 0);
    line(x, box.top, x, box.bottom, value);
    add(svg, "text", { x, y: box.bottom + 16, "text-anchor": "middle" }, rounded(value, 10));
  }
  for (const value of ticks(ranges[1], box.height)) {
    const [, y] = place(0, value);
    line(box.left, y, box.left + box.width, y, value);
    add(svg, "text", { x: box.left - 6, y: y + 4, "text-anchor": "end" }, rounded(value, 10));
  }
  add(svg, "rect", { x: box.left, y: box.top, width: box.width, height: box.height, fill: "none", stroke: "#555" });
  const title = { "text-anchor": "middle", "font-size": 14 };
  add(svg, "text", { x: box.left + box.width / 2, y: box.bottom + 36, ...title }, axisName(axes[0]));
  add(svg, "text", { transform: `translate(13 ${box.top + box.height / 2}) rotate(-90)`, ...title }, axisName(axes[1]));
}

function drawLimit(svg, [a, b], place) {
  const first = Math.sqrt(data.limit[a][a]), shared = data.limit[a][b] / first;
  const second = Math.sqrt(Math.max(data.limit[b][b] - shared ** 2, 0));
  const angles = Array.from({ length: 120 }, (_, i) => (i * Math.PI) / 60);
  const points = angles.map((t) => place(first * Math.cos(t), shared * Math.cos(t) + second * Math.sin(t))).join(" ");
  add(svg, "polygon", { points, fill: "none", stroke: "#777", "stroke-dasharray": "5 4" });
}

function drawLegend(colouring) {
  legend.replaceChildren();
  for (const entry of colouring?.entries.filter((one) => one.name) ?? []) {
    const item = add(legend, "span");
    mark(add(item, "svg", { width: 12, height: 12 }), entry, 6, 6, 4.5);
    item.append(entry.name);
  }
  if (colouring?.ends) {
    const item = add(legend, "span", {}, colouring.ends[0]);
    const shades = colouring.entries.filter((one) => !one.name).map((one) => one.colour);
    add(item, "span", { class: "ramp" }).style.background = `linear-gradient(to right, ${shades})`;
    item.append(colouring.ends[1]);
  }
  if (data.limit) add(legend, "span", {}, "Dashed: the model's T² limit on two components");
}

function draw() {
  const axes = [Number(across.value), Number(up.value)], colouring = data.colourings[colour.value];
  const width = Math.max(stage.clientWidth, 280), height = Math.min(width * 1.05, 540);
  const box = { left: 62, top: 6, width: width - 68, height: height - 50, bottom: height - 44 };
  const isPlane = axes[0] !== ROW_ORDER, values = axes.map(valuesOn);
  const reach = (axis) => (isPlane && data.limit ? Math.sqrt(data.limit[axis][axis]) : 0);
  const ranges = axes.map((axis, i) => extent(values[i], reach(axis)));
  if (isPlane) {  // equal aspect, so that distances are true
    const unit = Math.max(ranges[0].span / box.width, ranges[1].span / box.height);
    [ranges[0].span, ranges[1].span] = [unit * box.width, unit * box.height];
  }
  const place = (x, y) => [
    box.left + box.width * (0.5 + (x - ranges[0].middle) / ranges[0].span),
    box.top + box.height * (0.5 - (y - ranges[1].middle) / ranges[1].span),
  ];
  stage.replaceChildren(tip);
  tip.hidden = true;
  const svg = add(stage, "svg", { viewBox: `0 0 ${width} ${height}`, role: "group", "aria-label": "Scores" });
  drawFrame(svg, box, axes, ranges, place);
  if (isPlane && data.limit) drawLimit(svg, axes, place);
  const size = Math.max(1.6, Math.min(5, 60 / Math.sqrt(count))), opacity = count > 2000 ? 0.45 : 0.85;
  points = data.numbers.map((_, i) => {
    const entry = colouring?.entries[colouring.codes[i]] ?? { colour: "#0072B2" };
    const at = place(values[0][i], values[1][i]);
    const attributes = { class: "point", opacity, tabindex: i ? -1 : 0, role: "img", "aria-label": nameOf(i) };
    const describe = () => [
      nameOf(i) + (flagged.has(i) ? " (flagged)" : ""),
      ...(entry.name ? [`${colouring.name}: ${entry.name}`] : []),
      ...axes.map((axis, j) => `${axisName(axis).split(" ")[0]} ${rounded(values[j][i], axis === ROW_ORDER ? 15 : 3)}`),
    ].join("\n");
    return Object.assign(mark(svg, entry, ...at, size, attributes), { row: i, at, describe });
  });
  names = add(svg, "g", { "pointer-events": "none", "paint-order": "stroke", stroke: "#fff", "stroke-width": 3 });
  drawLegend(colouring);
  find();
}

function find() {
  const wanted = search.value.trim().toLowerCase(), lower = (point) => nameOf(point.row).toLowerCase();
  const exact = points.filter((point) => lower(point) === wanted);
  const found = !wanted ? [] : exact.length ? exact : points.filter((point) => lower(point).includes(wanted));
  const isFound = new Set(found);
  for (const point of points) point.setAttribute("class", !wanted ? "point" : isFound.has(point) ? "point found" : "point dim");
  names.replaceChildren();
  for (const { at: [x, y], row } of found.slice(0, MOST_NAMED)) {
    const toLeft = x > 0.7 * stage.clientWidth;
    add(names, "text", { x: x + (toLeft ? -8 : 8), y: y - 6, "text-anchor": toLeft ? "end" : "start" }, nameOf(row));
  }
  outcome.textContent = wanted ? `${found.length} of ${count} drawn rows match.` : HINT;
}

function tell({ target }) {
  tip.hidden = !target.describe;
  if (tip.hidden) return;
  const [x, y] = target.at, toLeft = x > stage.clientWidth / 2;
  tip.textContent = target.describe();
  Object.assign(tip.style, {
    top: `${y + 10}px`, left: toLeft ? "" : `${x + 10}px`, right: toLeft ? `${stage.clientWidth - x + 10}px` : "",
  });
}

function step(event) {
  const by = { ArrowRight: 1, ArrowDown: 1, ArrowLeft: -1, ArrowUp: -1 }[event.key];
  if (!by || !event.target.describe) return;
  event.preventDefault();
  points[(event.target.row + by + count) % count].focus();
}

const HINT = "Point at a row to name it, or move to the plot with Tab and through it with the arrow keys.";
let points, names;
const controls = add(explorer, "div", { class: "controls" });
const components = [...data.axes.entries()];
const [first, second] = data.pair[1] === ROW_ORDER ? [ROW_ORDER, data.pair[0]] : data.pair;
const across = chooser("across", "Across", [...components, [ROW_ORDER, "Row"]], first);
const up = chooser("up", "Up", components, second);
const colourNames = data.colourings.map((one) => one.name);
const colour = chooser("colour", "Colour", [[-1, "none"], ...colourNames.entries()], colourNames.indexOf(data.colouring));
const search = add(add(controls, "label", {}, "Find a row"), "input", { id: "search", type: "search" });
const stage = add(explorer, "div", { class: "stage" });
const tip = add(stage, "div", { class: "tip", id: "tip", role: "status" });
const legend = add(explorer, "div", { class: "legend" });
const outcome = add(explorer, "p", { class: "note", id: "outcome", "aria-live": "polite" });
explorer.append(explorer.firstChild);  // the note on thinning belongs below the plot

search.addEventListener("input", find);
for (const kind of ["pointerover", "focusin"]) stage.addEventListener(kind, tell);
stage.addEventListener("keydown", step);
let drawnWidth = 0;
new ResizeObserver(() => {
  if (stage.clientWidth && stage.clientWidth !== drawnWidth) requestAnimationFrame(draw);
  drawnWidth = stage.clientWidth;
}).observe(stage);
explorer.hidden = false;
document.getElementById("still").hidden = true;
drawnWidth = stage.clientWidth;
draw();
