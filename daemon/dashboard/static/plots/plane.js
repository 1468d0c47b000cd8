// A canvas with axes in real units, an optional image with its colour bar, and anything drawn on top.
import { el, responsive } from "../dom.js";
import { FONT } from "./chart.js";

const MARGIN = { left: 76, right: 76, top: 8, bottom: 42 };
// Both change steadily in lightness, so they read the same without colour vision.
export const DARK = [[0, 34, 78], [67, 78, 108], [125, 124, 120], [188, 174, 108], [254, 232, 56]];
export const LIGHT = [[255, 255, 255], [226, 214, 240], [178, 150, 208], [117, 76, 163], [56, 16, 100]];

function colour(palette, share) {
  const place = Math.min(Math.max(share, 0), 1) * (palette.length - 1);
  const below = Math.min(Math.floor(place), palette.length - 2);
  return palette[below].map((low, at) => low + (palette[below + 1][at] - low) * (place - below));
}

function ticks([low, high], most) {
  const decade = 10 ** Math.floor(Math.log10((high - low) / most));
  const step = [1, 2, 5, 10].map((it) => it * decade).find((it) => (high - low) / it <= most);
  const first = Math.ceil(low / step);
  return Array.from({ length: Math.floor(high / step) - first + 1 }, (_, at) => +((first + at) * step).toPrecision(6));
}

function bitmap(rows, [low, high], palette) {
  const canvas = new OffscreenCanvas(rows[0].length, rows.length);
  const pixels = new ImageData(canvas.width, canvas.height);
  rows.toReversed().flat().forEach((value, at) => {
    pixels.data.set(value == null ? [235, 237, 240, 255] : [...colour(palette, (value - low) / (high - low)), 255], 4 * at);
  });
  canvas.getContext("2d").putImageData(pixels, 0, 0);
  return canvas;
}

// image: {x, y, values, range, label, palette}. Without `height`, both axes get the same scale.
export function plane({ x, y, xLabel, yLabel, image, height, overlay, description }) {
  const canvas = el("canvas.plane", { role: "img", ariaLabel: description });
  const picture = image && bitmap(image.values, image.range, image.palette);
  const node = el(".plot", canvas);
  let box, width;
  node.toPixels = ([atX, atY]) => [
    box.left + ((atX - x[0]) / (x[1] - x[0])) * box.width,
    box.top + ((y[1] - atY) / (y[1] - y[0])) * box.height,
  ];
  node.redraw = () => {
    if (!width) return;
    const room = width - MARGIN.left - MARGIN.right, aspect = (y[1] - y[0]) / (x[1] - x[0]);
    box = { ...MARGIN, width: height ? room : Math.min(room, 480 / aspect) };
    box.left += (room - box.width) / 2;
    box.height = height ?? box.width * aspect;
    canvas.width = width * devicePixelRatio;
    canvas.height = (box.height + MARGIN.top + MARGIN.bottom) * devicePixelRatio;
    const ctx = canvas.getContext("2d");
    ctx.scale(devicePixelRatio, devicePixelRatio);
    ctx.font = FONT;
    if (image) {
      const [[left, top], [right, bottom]] = [[image.x[0], image.y[1]], [image.x[1], image.y[0]]].map(node.toPixels);
      ctx.drawImage(picture, left, top, right - left, bottom - top);
      colourBar(ctx, box, image);
    }
    axes(ctx, box, node.toPixels, { x, y, xLabel, yLabel });
    overlay?.(ctx, node.toPixels);
  };
  return responsive(node, (now) => {
    width = now;
    node.redraw();
  });
}

function text(ctx, words, left, top, align = "center", turned = false) {
  ctx.save();
  Object.assign(ctx, { textAlign: align, textBaseline: "middle", fillStyle: "#1b2430" });
  ctx.translate(left, top);
  if (turned) ctx.rotate(-Math.PI / 2);
  ctx.fillText(words, 0, 0);
  ctx.restore();
}

function axes(ctx, box, toPixels, { x, y, xLabel, yLabel }) {
  const bottom = box.top + box.height;
  ctx.fillStyle = ctx.strokeStyle = "#aab3bd";
  ctx.strokeRect(box.left, box.top, box.width, box.height);
  for (const value of ticks(x, Math.max(box.width / 60, 2))) {
    const [left] = toPixels([value, 0]);
    ctx.fillRect(left, bottom, 1, 5);
    text(ctx, value, left, bottom + 14);
  }
  for (const value of ticks(y, Math.max(box.height / 45, 4))) {
    const [, top] = toPixels([0, value]);
    ctx.fillRect(box.left - 5, top, 5, 1);
    text(ctx, value, box.left - 9, top, "right");
  }
  text(ctx, xLabel, box.left + box.width / 2, bottom + 33);
  text(ctx, yLabel, box.left - 56, box.top + box.height / 2, "center", true);
}

function colourBar(ctx, box, { range, palette, label }) {
  const left = box.left + box.width + 8;
  const gradient = ctx.createLinearGradient(0, box.top + box.height, 0, box.top);
  palette.forEach((rgb, at) => gradient.addColorStop(at / (palette.length - 1), `rgb(${rgb})`));
  Object.assign(ctx, { fillStyle: gradient, strokeStyle: "#aab3bd" });
  ctx.fillRect(left, box.top, 10, box.height);
  ctx.strokeRect(left, box.top, 10, box.height);
  for (const value of ticks(range, 5)) {
    text(ctx, value, left + 14, box.top + (box.height * (range[1] - value)) / (range[1] - range[0]), "left");
  }
  text(ctx, label, left + 60, box.top + box.height / 2, "center", true);
}
