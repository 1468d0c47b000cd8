// A plate from above: its paths by verdict, over one of the scan's maps.
import { choose, el, fill } from "../dom.js";
import { spaced } from "../words.js";
import { LIGHT, plane } from "./plane.js";

const WAITING = { colour: "#c9cfd6", width: 0.5, alpha: 0.6, dash: [] };
const BY_SEVERITY = [
  { colour: "#56b4e9", width: 0.7, alpha: 0.45, dash: [] },
  { colour: "#4a4a4a", width: 0.9, alpha: 0.8, dash: [4, 3] },
  { colour: "#d55e00", width: 1, alpha: 0.6, dash: [] },
];
const SHOWN = [["all", "All paths"], ["flagged", "Flagged paths"], ["none", "No paths"]];

const styleOf = (path) => BY_SEVERITY[path.severity] ?? WAITING;

function extent(values) {
  const [low, high] = [Math.min(...values), Math.max(...values)];
  const margin = Math.max(0.03 * (high - low), 5);
  return [low - margin, high + margin];
}

function pixelsFrom([x, y], [[x0, y0], [x1, y1]]) {
  const along = ((x - x0) * (x1 - x0) + (y - y0) * (y1 - y0)) / ((x1 - x0) ** 2 + (y1 - y0) ** 2);
  const share = Math.min(Math.max(along, 0), 1);
  return Math.hypot(x - x0 - share * (x1 - x0), y - y0 - share * (y1 - y0));
}

// The returned node's `update()` draws verdicts that have since been put into `scan.paths`.
export function pathsPlot(scan, open) {
  const paths = scan.paths.filter((path) => path.ends_mm);
  // A map's colours span its own values, so a healthy one would show its noise as if it were damage.
  const state = { map: scan.condition === "healthy" ? "" : scan.maps[0]?.name, shown: "all", hovered: null };
  const [holder, key, hint] = [el("div"), el(".row.key"), el("span.faint.push")];
  const visible = () => paths.filter((it) => state.shown === "all" || (state.shown === "flagged" && it.severity > 0));
  // Hundreds of paths would hide the map beneath them.
  const veil = (path) => (state.map && paths.length >= 60 && path !== state.hovered ? 0.55 : 1);
  let plot;

  function overlay(ctx, toPixels) {
    const line = (path, { colour, width, alpha, dash }) => {
      Object.assign(ctx, { strokeStyle: colour, lineWidth: paths.length < 60 ? 2 * width : width, globalAlpha: alpha * veil(path) });
      ctx.setLineDash(dash);
      ctx.beginPath();
      for (const end of path.ends_mm) ctx.lineTo(...toPixels(end));
      ctx.stroke();
    };
    for (const path of visible().toSorted((a, b) => (a.severity ?? -1) - (b.severity ?? -1))) line(path, styleOf(path));
    if (state.hovered) line(state.hovered, { colour: "#1b2430", width: 2, alpha: 1, dash: [] });
    ctx.globalAlpha = 1;
    ctx.setLineDash([]);
    scan.indications.forEach((found, at) => found.x_mm != null && ring(ctx, toPixels, found, at + 1));
  }

  function nearest({ offsetX, offsetY }) {
    const away = visible().map((path) => pixelsFrom([offsetX, offsetY], path.ends_mm.map(plot.toPixels)));
    const least = Math.min(...away, 12);
    return visible()[away.indexOf(least)] ?? null;
  }

  function build() {
    const map = scan.maps.find((it) => it.name === state.map);
    const ends = paths.flatMap((path) => path.ends_mm);
    plot = plane({
      x: extent([...ends.map(([x]) => x), ...(map?.x ?? [])]),
      y: extent([...ends.map(([, y]) => y), ...(map?.y ?? [])]),
      xLabel: "x (mm)", yLabel: "y (mm)", description: "The paths and the map, from above",
      image: map && { ...map, palette: LIGHT }, overlay,
    });
    plot.onmousemove = plot.onmouseleave = (event) => {
      const path = event.type === "mousemove" ? nearest(event) : null;
      if (path === state.hovered) return;
      state.hovered = path;
      plot.style.cursor = path ? "pointer" : "";
      node.update();
    };
    plot.onclick = (event) => nearest(event) && open(nearest(event).path);
    fill(holder, plot);
    node.update();
  }

  const set = (name) => (value) => {
    state[name] = value;
    build();
  };
  const maps = scan.maps.map((map) => [map.name, map.label]);
  const node = el("div",
    el(".row", maps.length > 0 && choose("Map", [...maps, ["", "No map"]], state.map, set("map")), choose("Paths", SHOWN, "all", set("shown")), hint),
    holder, key);
  node.update = () => {
    plot.redraw();
    const { hovered } = state;
    fill(hint, hovered ? `${hovered.path}: ${spaced(hovered.label ?? "waiting")}` : "Click a path to open it");
    fill(key, Object.entries(Object.groupBy(paths, (path) => path.label ?? "waiting")).map(([label, group]) => {
      const [swatch, { colour, dash }] = [el("i"), styleOf(group[0])];
      Object.assign(swatch.style, { color: colour, borderTopStyle: dash.length ? "dashed" : "solid" });
      return el("span", swatch, `${group.length} ${spaced(label)}`);
    }));
  };
  build();
  return node;
}

function ring(ctx, toPixels, { x_mm, y_mm, diameter_mm }, number) {
  const [left, top] = toPixels([x_mm, y_mm]);
  const radius = Math.max(toPixels([x_mm + (diameter_mm ?? 0) / 2, 0])[0] - left, 7);
  ctx.font = "bold 14px system-ui, sans-serif";
  for (const [colour, width] of [["#fff", 4.5], ["#1b2430", 1.8]]) {
    Object.assign(ctx, { strokeStyle: colour, fillStyle: colour, lineWidth: width });
    ctx.beginPath();
    ctx.arc(left, top, radius, 0, 2 * Math.PI);
    ctx.stroke();
    ctx[width > 2 ? "strokeText" : "fillText"](number, left + 0.75 * radius + 3, top - 0.75 * radius - 3);
  }
}
