// One waveform: as stored, as analysis sees it, and over time and frequency.
import { el, figures } from "../dom.js";
import { spaced } from "../words.js";
import { COLOURS, chart, evenly } from "./chart.js";
import { DARK, plane } from "./plane.js";

export function rawPlot(view, height = 180) {
  const limit = 1.15 * view.peak_v || 1;
  return chart({
    x: evenly(view.time_us, view.raw_v.length), xLabel: "Time (µs)", yLabel: "Raw (V)", height, sync: "waveform", aligned: true,
    lines: [{ label: "Raw", values: view.raw_v, colour: COLOURS.grey }], yRange: [-limit, limit],
  });
}

export function qualityFigures({ quality, peak_v }) {
  const rejected = Object.entries(quality.shots_rejected).map(([why, count]) => `${count} ${spaced(why)}`);
  return figures([
    ["Quality", quality.fault ?? "good"],
    ["Peak", `${peak_v.toPrecision(3)} V`],
    ["Signal to noise", quality.signal_to_noise > 0 ? `${(20 * Math.log10(quality.signal_to_noise)).toFixed(0)} dB` : "none"],
    ["Shots averaged", quality.shots_used],
    ["Shots rejected", rejected.join(", ") || "none"],
  ]);
}

export function waveformPlots(view, gate_us) {
  const [low, high] = view.band_hz.map((hz) => +(hz / 1000).toPrecision(4));
  const [from, to] = gate_us ?? view.window_us ?? [];
  const lines = [{ label: "Filtered", values: view.filtered_v, colour: COLOURS.blue }];
  if (view.baseline_v) {
    lines.push(
      { label: "Baseline", values: view.baseline_v, colour: COLOURS.grey, dash: [4, 3] },
      { label: "Difference", values: view.difference_v, colour: COLOURS.orange });
  }
  const { x, y } = view.spectrogram;
  return el("div",
    qualityFigures(view),
    rawPlot(view),
    chart({
      x: evenly(view.time_us, view.filtered_v.length), xLabel: "Time (µs)", yLabel: `${low} to ${high} kHz (V)`, lines, height: 210,
      sync: "waveform", aligned: true, spans: from == null ? [] : [{ from, to, label: gate_us ? "gate" : "analysed" }],
    }),
    plane({
      x, y, xLabel: "Time (µs)", yLabel: "Frequency (kHz)", height: 150, description: "Spectrogram",
      image: { ...view.spectrogram, range: [-60, 0], label: "Level (dB)", palette: DARK },
    }));
}
