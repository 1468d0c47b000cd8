// A pipe's trace over distance, with its distance-amplitude curve and labelled echoes.
import { spaced } from "../words.js";
import { COLOURS, chart, evenly } from "./chart.js";

const LINES = {
  envelope_v: { label: "Envelope", colour: COLOURS.blue },
  dac_v: { label: "100 % reflector (DAC)", colour: "#1b2430", dash: [8, 4] },
  call_level_v: { label: "Call level", colour: COLOURS.orange, dash: [3, 3] },
  noise_v: { label: "Noise", colour: COLOURS.grey, dash: [1, 3] },
};

export function pipePlot(scan) {
  const curves = scan.curves.filter((curve) => curve.name in LINES);
  const envelope = curves.find((curve) => curve.name === "envelope_v");
  const x = evenly(envelope.x.map((mm) => mm / 1000), envelope.values.length);
  const peak = (distance) => envelope.values[Math.round(((distance - x[0]) / (x.at(-1) - x[0])) * (x.length - 1))];
  const top = curves.flatMap((curve) => curve.values).reduce((a, b) => Math.max(a, b), 1e-9);
  const { dead_zone_m, range_forward_m, range_backward_m } = scan.measures;
  return chart({
    x, xLabel: "Distance (m); negative is backward, and shaded is not covered", yLabel: "Amplitude (V)", height: 380, log: true, yRange: [top / 3e3, top * 3],
    lines: curves.map(({ name, values }) => ({ ...LINES[name], values: values.map((it) => (it > 0 ? it : null)) })),
    spans: [
      { from: -dead_zone_m, to: dead_zone_m, label: "dead zone" },
      { from: range_forward_m, to: x.at(-1), label: "out of range" },
      { from: x[0], to: -Math.abs(range_backward_m), label: "out of range" },
      ...scan.blind_m.map(([from, to]) => ({ from, to, label: "not covered" })),
    ].filter(({ from, to }) => from < to),
    marks: scan.indications.map((found, at) => ({
      x: found.distance_m, y: peak(found.distance_m) || top / 1e3, label: `${at + 1} ${spaced(found.label)}`,
      colour: scan.indication_table.flagged[at] ? "#c24e00" : "#1b2430",
    })),
  });
}
