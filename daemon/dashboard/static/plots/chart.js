// Line charts. Drag to zoom, double-click to zoom out.
import { el, responsive } from "../dom.js";

export const COLOURS = { blue: "#0072b2", orange: "#d55e00", grey: "#6b7580", green: "#009e73", pink: "#cc79a7" };
export const FONT = "12px system-ui, sans-serif";

export const evenly = ([first, last], count) =>
  Array.from({ length: count }, (_, at) => first + ((last - first) * at) / Math.max(count - 1, 1));

const brief = (value) => (value == null ? "" : String(+value.toPrecision(5)));

// lines: [{label, values, colour, dash, points}]; spans: [{from, to, label}]; marks: [{x, y, label, colour}]
export function chart({ x, xLabel, yLabel, lines, height = 200, yRange, log, spans = [], marks = [], sync, whole, aligned }) {
  const axis = (label) => ({ label, font: FONT, labelFont: FONT, labelSize: 18, grid: { stroke: "#e8ebee", width: 1 } });
  const options = {
    height,
    padding: [8, aligned ? 76 : 16, 0, 0], // as wide as a colour bar, above a spectrogram
    legend: { show: lines.length > 1, live: false },
    cursor: { y: false, sync: sync && { key: sync } },
    scales: { x: { time: false }, y: { distr: log ? 3 : 1, ...(yRange && { range: yRange }) } },
    axes: [
      { ...axis(xLabel), size: 30, ...(whole && { incrs: [1, 2, 5, 10, 20, 50, 100, 200, 500, 1e3, 2e3, 5e3, 1e4, 1e5] }) },
      { ...axis(yLabel), size: 58, values: (_, ticks) => ticks.map(brief) },
    ],
    series: [
      { label: xLabel, value: (_, value) => (whole ? (value ?? "") : brief(value)) },
      ...lines.map(({ label, colour, dash, points }) => ({
        label, dash, stroke: colour, width: 1.2, points: { show: !!points, size: 5, fill: colour },
        value: (_, value) => brief(value),
      })),
    ],
    hooks: { drawAxes: [(plot) => annotate(plot, spans, shade)], draw: [(plot) => annotate(plot, marks, mark)] },
  };
  const node = el(".plot");
  node.style.minHeight = `${height}px`;
  let plot;
  return responsive(node, (width) => {
    if (plot) plot.setSize({ width, height });
    else plot = new uPlot({ ...options, width }, [x, ...lines.map((line) => line.values)], node);
  });
}

export function trendChart({ label, scans, values, thresholds, range }) {
  const points = scans.length < 200;
  const lines = [{ label, values, colour: COLOURS.blue, points }];
  if (thresholds.some(Boolean)) lines.push({ label: "Threshold", values: thresholds, colour: COLOURS.orange, dash: [4, 3], points });
  return chart({ x: scans, xLabel: "Scan", yLabel: label, lines, whole: true, height: 170, sync: "trends", yRange: range });
}

function annotate(plot, items, draw) {
  const { ctx, bbox } = plot;
  ctx.save();
  ctx.beginPath();
  ctx.rect(bbox.left, bbox.top, bbox.width, bbox.height);
  ctx.clip();
  ctx.font = `${12 * devicePixelRatio}px system-ui, sans-serif`;
  ctx.textBaseline = "bottom";
  const taken = [];
  for (const item of items) draw(plot, item, taken);
  ctx.restore();
}

function shade(plot, { from, to, label }) {
  const { ctx, bbox } = plot;
  const [left, right] = [from, to].map((value) => plot.valToPos(value, "x", true));
  ctx.fillStyle = "#8d99a626";
  ctx.fillRect(left, bbox.top, right - left, bbox.height);
  ctx.fillStyle = COLOURS.grey;
  ctx.textAlign = "center";
  const middle = (Math.max(left, bbox.left) + Math.min(right, bbox.left + bbox.width)) / 2;
  if (ctx.measureText(label).width < 1.5 * (right - left)) ctx.fillText(label, middle, bbox.top + 16 * devicePixelRatio);
}

function mark(plot, { x, y, label, colour }, taken) {
  const { ctx, bbox } = plot;
  const line = 14 * devicePixelRatio, half = ctx.measureText(label).width / 2;
  const [left, peak] = [plot.valToPos(x, "x", true), plot.valToPos(y, "y", true)];
  if (left < bbox.left || left > bbox.left + bbox.width) return;
  const middle = Math.min(Math.max(left, bbox.left + half), bbox.left + bbox.width - half);
  let top = Math.max(peak - line / 2, bbox.top + line);
  while (taken.some((it) => Math.abs(it.middle - middle) < it.half + half && Math.abs(it.top - top) < line)) top -= line;
  taken.push({ middle, half, top });
  ctx.fillStyle = colour;
  ctx.textAlign = "center";
  ctx.fillText(label, middle, top);
  ctx.beginPath();
  ctx.arc(left, peak, 3 * devicePixelRatio, 0, 2 * Math.PI);
  ctx.fill();
}
