"use strict";
// The scores, drawn again so that they can be pointed at, searched and switched. Text only ever goes in as text.
const ROW_ORDER = -1;
const MOST_NAMED = 12;
const PLAIN = { colour: "#0072B2" };
const HINT = "Point at a row to see its numbers, or move to the plot with Tab and through it with the arrow keys.";
const CROSS = [[-.4, -1.2], [.4, -1.2], [.4, -.4], [1.2, -.4], [1.2, .4], [.4, .4], [.4, 1.2], [-.4, 1.2], [-.4, .4],
  [-1.2, .4], [-1.2, -.4], [-.4, -.4]];
const turned = (corners) => corners.map(([u, v]) => [(u - v) * Math.SQRT1_2, (u + v) * Math.SQRT1_2]);
const CORNERS = {
  s: [[-.85, -.85], [.85, -.85], [.85, .85], [-.85, .85]],
  "^": [[0, -1.2], [1.1, .9], [-1.1, .9]],
  v: [[0, 1.2], [1.1, -.9], [-1.1, -.9]],
  D: [[0, -1.2], [1.2, 0], [0, 1.2], [-1.2, 0]],
  P: CROSS,
  "+": CROSS,
  X: turned(CROSS),
  x: turned(CROSS),
  "*": Array.from({ length: 10 }, (_, i) => {
    const radius = i % 2 ? .6 : 1.5;
    return [radius * Math.sin(i * Math.PI / 5), -radius * Math.cos(i * Math.PI / 5)];
  }),
};

const explorer = document.getElementById("explorer");
const parts = {};  // the controls, and the elements that are drawn in
let data;
let drawn;  // the rows of the plot
let rows;  // and all that can be found
let points = [];
let view;  // the axes and the colouring that are shown, and where a row lies
let matches = [];
let current = 0;  // among the matches

function add(parent, tag, attributes = {}, text = "") {
  const isDrawn = tag === "svg" || parent instanceof SVGElement;
  const element = isDrawn ? document.createElementNS("http://www.w3.org/2000/svg", tag) : document.createElement(tag);
  for (const [name, value] of Object.entries(attributes)) element.setAttribute(name, value);
  element.textContent = text;
  return parent.appendChild(element);
}

function mark(parent, entry, [x, y], size, attributes = {}) {
  const corners = CORNERS[entry.marker];
  if (!corners) return add(parent, "circle", { cx: x, cy: y, r: size, fill: entry.colour, ...attributes });
  const outline = corners.map(([u, v]) => `${x + u * size},${y + v * size}`).join(" ");
  return add(parent, "polygon", { points: outline, fill: entry.colour, ...attributes });
}

// Reading the data

async function unpacked(stored) {
  if (typeof stored !== "string") return stored;
  const bytes = Uint8Array.from(atob(stored), (letter) => letter.charCodeAt(0));
  const stream = new Response(bytes).body.pipeThrough(new DecompressionStream("gzip"));
  return new Response(stream).json();
}

function rowsOf(table, isDrawn) {
  const flagged = new Set(table.flagged);
  let number = 0;
  return table.names.map((name, i) => {
    number += table.steps[i];
    return { table, i, name, number, isDrawn, key: name.toLowerCase(), isFlagged: flagged.has(i) };
  });
}

const axisName = (axis) => (axis === ROW_ORDER ? "Row" : data.axes[axis]);
const valueOf = (row, axis) => (axis === ROW_ORDER ? row.number : row.table.scores[axis]?.[row.i] / 10 ** data.decimals[axis]);
const tidy = (value) => String(Number(value.toPrecision(12)));

function description(row) {
  const lines = [row.name + (row.isFlagged ? " (flagged)" : "")];
  const colouring = view.colouring;
  if (colouring && row.isDrawn) {
    const value = colouring.values?.[row.i] || colouring.entries[colouring.codes[row.i]].name;
    lines.push(`${colouring.name}: ${value}`);
  }
  for (const axis of view.axes) {
    const value = valueOf(row, axis);
    const decimals = data.decimals[axis];
    const shown = decimals > 0 && decimals < 9 ? value.toFixed(decimals) : tidy(value);
    if (!Number.isNaN(value)) lines.push(`${axisName(axis).split(" ")[0]} ${shown}`);
  }
  if (row.isDrawn) {
    const [t2, q] = data.distances.map((measure) => measure[row.i]);
    lines.push(t2 || q ? `T² ${t2}, Q ${q}` : "not checked");
  }
  return lines;
}

// Drawing

function extent(values, reach) {
  const low = values.reduce((a, b) => Math.min(a, b), reach ? -reach : Infinity);
  const high = values.reduce((a, b) => Math.max(a, b), reach || -Infinity);
  return { middle: (low + high) / 2, span: 1.1 * (high - low) || 1 };
}

function ticks({ middle, span }, pixels) {
  const rough = span / Math.max(pixels / 70, 6);  // a phone needs ticks too
  const power = 10 ** Math.floor(Math.log10(rough));
  const step = power * [1, 2, 5, 10].find((multiple) => multiple * power >= rough);
  const first = Math.ceil((middle - span / 2) / step);
  const last = Math.floor((middle + span / 2) / step);
  return Array.from({ length: last - first + 1 }, (_, i) => (first + i) * step);
}

function drawFrame(svg, box, ranges, place) {
  const line = (x1, y1, x2, y2, value) => add(svg, "line", { x1, y1, x2, y2, stroke: value ? "#f0f0f0" : "#bbb" });
  for (const value of ticks(ranges[0], box.width)) {
    const [x] = place(value, 0);
    line(x, box.top, x, box.bottom, value);
    add(svg, "text", { x, y: box.bottom + 16, "text-anchor": "middle" }, tidy(value));
  }
  for (const value of ticks(ranges[1], box.height)) {
    const [, y] = place(0, value);
    line(box.left, y, box.left + box.width, y, value);
    add(svg, "text", { x: box.left - 6, y: y + 4, "text-anchor": "end" }, tidy(value));
  }
  add(svg, "rect", { x: box.left, y: box.top, width: box.width, height: box.height, fill: "none", stroke: "#555" });
  const title = { "text-anchor": "middle", "font-size": 14 };
  const [across, up] = view.axes.map(axisName);
  add(svg, "text", { x: box.left + box.width / 2, y: box.bottom + 36, ...title }, across);
  add(svg, "text", { transform: `translate(13 ${box.top + box.height / 2}) rotate(-90)`, ...title }, up);
}

function drawLimit(svg, [a, b], place) {
  const first = Math.sqrt(data.limit[a][a]);
  const shared = data.limit[a][b] / first;
  const second = Math.sqrt(Math.max(data.limit[b][b] - shared ** 2, 0));
  const angles = Array.from({ length: 120 }, (_, i) => (i * Math.PI) / 60);
  const outline = angles.map((t) => place(first * Math.cos(t), shared * Math.cos(t) + second * Math.sin(t))).join(" ");
  add(svg, "polygon", { points: outline, fill: "none", stroke: "#777", "stroke-dasharray": "5 4" });
}

function drawLegend(hasLimit) {
  const { legend } = parts;
  const colouring = view.colouring;
  legend.replaceChildren();
  if (colouring) add(legend, "strong", {}, colouring.name);
  for (const entry of colouring?.entries.filter((one) => one.name) ?? []) {
    const item = add(legend, "span");
    mark(add(item, "svg", { width: 14, height: 14 }), entry, [7, 7], 4.5);
    item.append(entry.name);
  }
  if (colouring?.ends) {
    const item = add(legend, "span", {}, colouring.ends[0]);
    const shades = colouring.entries.filter((one) => !one.name).map((one) => one.colour);
    add(item, "span", { class: "ramp" }).style.background = `linear-gradient(to right, ${shades})`;
    item.append(colouring.ends[1]);
  }
  if (data.drawn.flagged.length) {
    const item = add(legend, "span");
    add(add(item, "svg", { width: 14, height: 14 }), "circle", { cx: 7, cy: 7, r: 6, class: "ring" });
    item.append("flagged as an outlier");
  }
  if (hasLimit) add(legend, "span", {}, "Dashed: the model's T² limit on these two components");
}

function draw() {
  const { stage, tip } = parts;
  const axes = [Number(parts.across.value), Number(parts.up.value)];
  const width = Math.max(stage.clientWidth, 280);
  const height = Math.min(width * 1.05, 500);
  const box = { left: 62, top: 6, width: width - 68, height: height - 50, bottom: height - 44 };
  const isPlane = axes[0] !== ROW_ORDER;
  const hasLimit = isPlane && Boolean(data.limit);
  const reach = (axis) => (hasLimit ? Math.sqrt(data.limit[axis][axis]) : 0);
  const ranges = axes.map((axis) => extent(drawn.map((row) => valueOf(row, axis)), reach(axis)));
  if (isPlane) {  // equal aspect, so that distances are true
    const unit = Math.max(ranges[0].span / box.width, ranges[1].span / box.height);
    ranges[0].span = unit * box.width;
    ranges[1].span = unit * box.height;
  }
  const place = (x, y) => [
    box.left + box.width * (0.5 + (x - ranges[0].middle) / ranges[0].span),
    box.top + box.height * (0.5 - (y - ranges[1].middle) / ranges[1].span),
  ];
  const placeOf = (row) => place(valueOf(row, axes[0]), valueOf(row, axes[1]));
  view = { axes, placeOf, colouring: data.colourings[parts.colour.value] };

  stage.replaceChildren(tip);
  const svg = add(stage, "svg", { viewBox: `0 0 ${width} ${height}`, role: "group", "aria-label": "Scores" });
  drawFrame(svg, box, ranges, place);
  if (hasLimit) drawLimit(svg, axes, place);
  const size = Math.max(1.6, Math.min(5, 60 / Math.sqrt(drawn.length)));
  const opacity = drawn.length > 2000 ? 0.45 : 0.85;
  points = drawn.map((row) => {
    const entry = view.colouring?.entries[view.colouring.codes[row.i]] ?? PLAIN;
    const attributes = { class: "point", opacity, tabindex: row.i ? -1 : 0, role: "img", "aria-label": row.name };
    return Object.assign(mark(svg, entry, placeOf(row), size, attributes), { row });
  });
  for (const row of drawn.filter((one) => one.isFlagged)) {
    const [cx, cy] = placeOf(row);
    add(svg, "circle", { cx, cy, r: 1.5 * size + 1.5, class: "ring", "stroke-width": size / 3.5 });
  }
  parts.marks = add(svg, "g", { "pointer-events": "none", "paint-order": "stroke", stroke: "#fff", "stroke-width": 3 });
  drawLegend(hasLimit);
  showMatches();
}

// Finding a row

function find() {
  const wanted = parts.search.value.trim().toLowerCase();
  const label = data.prefix.toLowerCase() + wanted;
  const exact = rows.filter((row) => row.key === wanted || row.key === label || row.key.startsWith(`${label} (`));
  matches = !wanted ? [] : exact.length ? exact : rows.filter((row) => row.key.includes(wanted));
  parts.isExact = exact.length > 0;
  current = 0;
  showMatches();
}

function showMatches() {
  const isSearching = Boolean(parts.search.value.trim());
  const found = new Set(matches);
  for (const point of points) {
    point.setAttribute("class", !isSearching ? "point" : found.has(point.row) ? "point found" : "point dim");
  }
  parts.marks.replaceChildren();
  for (const row of matches.length <= MOST_NAMED ? matches : [matches[current]]) {
    const [x, y] = view.placeOf(row);
    if (Number.isNaN(x + y)) continue;
    if (!row.isDrawn) add(parts.marks, "circle", { cx: x, cy: y, r: 4, class: "found", "aria-label": row.name });
    const toLeft = x > 0.6 * parts.stage.clientWidth;
    const name = row.name.length > 32 ? `…${row.name.slice(-31)}` : row.name;
    add(parts.marks, "text", { x: x + (toLeft ? -8 : 8), y: y - 6, "text-anchor": toLeft ? "end" : "start" }, name);
  }
  parts.tip.hidden = true;
  parts.outcome.textContent = isSearching ? outcome() : `${samplingNote()} ${HINT}`;
}

function samplingNote() {
  if (drawn.length === data.count) return "";
  return `${drawn.length.toLocaleString("en")} of ${data.count.toLocaleString("en")} rows are drawn, with the worst outliers among them.`;
}

function outcome() {
  const sentences = [];
  if (!matches.length) sentences.push("No row here has that name.");
  else if (!parts.isExact) sentences.push("No row has exactly that name; these contain it.");
  if (matches.length > 1) sentences.push(`Match ${current + 1} of ${matches.length}; Enter goes to the next.`);
  if (matches.length) sentences.push(`${description(matches[current]).join("; ")}.`);
  if (rows.length < data.count && !parts.isExact) {
    sentences.push(
      `Only the ${drawn.length.toLocaleString("en")} drawn rows can be found here: a page has room for all of up to ` +
      `${data.findable.toLocaleString("en")} rows with short names. For any other, run the command under Methods ` +
      "with project in place of report, and search the table that it writes.",
    );
  }
  return sentences.join(" ");
}

function nextMatch(event) {
  if (event.key !== "Enter" || !matches.length) return;
  current = (current + (event.shiftKey ? -1 : 1) + matches.length) % matches.length;
  showMatches();
}

// Pointing

function tell({ target }) {
  const { stage, tip } = parts;
  tip.hidden = !target.row;
  if (tip.hidden) return;
  const [x, y] = view.placeOf(target.row);
  const toLeft = x > stage.clientWidth / 2;
  tip.textContent = description(target.row).join("\n");
  tip.style.top = `${y + 10}px`;
  tip.style.left = toLeft ? "" : `${x + 10}px`;
  tip.style.right = toLeft ? `${stage.clientWidth - x + 10}px` : "";
}

function step(event) {
  const by = { ArrowRight: 1, ArrowDown: 1, ArrowLeft: -1, ArrowUp: -1 }[event.key];
  if (!by || !event.target.row) return;
  event.preventDefault();
  points[(event.target.row.i + by + points.length) % points.length].focus();
}

// Setting up

function chooser(controls, id, label, options, chosen) {
  // A browser that put back an old choice would not draw it, so none is to be remembered.
  parts[id] = add(add(controls, "label", {}, label), "select", { id, autocomplete: "off" });
  for (const [value, name] of options) add(parts[id], "option", { value }, name);
  parts[id].value = chosen;
  parts[id].addEventListener("change", draw);
}

function setUp(stored) {
  data = stored;
  drawn = rowsOf(data.drawn, true);
  rows = data.others ? drawn.concat(rowsOf(data.others, false)).sort((a, b) => a.number - b.number) : drawn;
  const controls = add(explorer, "div", { class: "controls" });
  const components = [...data.axes.entries()];
  const colourNames = data.colourings.map((one) => one.name);
  chooser(controls, "across", "Across", [...components, [ROW_ORDER, "Row"]], data.pair[0]);
  chooser(controls, "up", "Up", components, data.pair[1]);
  chooser(controls, "colour", "Colour", [[-1, "none"], ...colourNames.entries()], colourNames.indexOf(data.colouring));
  parts.search = add(add(controls, "label", {}, "Find a row"), "input", { id: "search", type: "search", autocomplete: "off" });
  parts.stage = add(explorer, "div", { class: "stage" });
  parts.tip = add(parts.stage, "div", { class: "tip", id: "tip", role: "status" });
  parts.legend = add(explorer, "div", { class: "legend" });
  parts.outcome = add(explorer, "p", { class: "note", id: "outcome", "aria-live": "polite" });

  parts.search.addEventListener("input", find);
  parts.search.addEventListener("keydown", nextMatch);
  parts.stage.addEventListener("pointerover", tell);
  parts.stage.addEventListener("focusin", tell);
  parts.stage.addEventListener("keydown", step);
  explorer.hidden = false;
  document.getElementById("still").hidden = true;
  draw();
  let drawnWidth = parts.stage.clientWidth;
  new ResizeObserver(() => {
    if (parts.stage.clientWidth && parts.stage.clientWidth !== drawnWidth) requestAnimationFrame(draw);
    drawnWidth = parts.stage.clientWidth;
  }).observe(parts.stage);
}

unpacked(JSON.parse(document.getElementById("data").textContent)).then(setUp);
