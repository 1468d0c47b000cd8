// Everything about one path of one scan.
import { get, post } from "../api.js";
import { dialog, signed } from "../dialogs.js";
import { button, choose, el, figures, fill } from "../dom.js";
import { trendChart } from "../plots/chart.js";
import { waveformPlots } from "../plots/waveform.js";
import { TONES, capital, sourceTag, spaced, tag } from "../words.js";

function trendPlot(points) {
  const column = (name) => points.map((point) => point[name]);
  return trendChart({ label: "Damage index", scans: column("scan"), values: column("index"), thresholds: column("threshold") });
}

export async function openPath(scan, name) {
  const [body, plots] = [el("div"), el("div")];

  function correct(labels) {
    const control = Object.assign(choose("Label", labels.map((label) => [label, spaced(label)])), { name: "label" });
    signed("Correct label", "The correction is kept beside the verdict, and training uses it. It changes no condition or alarm.",
      [{ label: "What the path really is", control }, { name: "note", label: "How you know" }],
      (values) => post(`views/scans/${scan.id}/corrections`, { path: name, ...values }).then(draw));
  }

  async function draw() {
    const path = await get(`views/scans/${scan.id}/path`, { name });
    const titles = path.waveforms.map((it, at) => [at, `${it.frequency_hz ? `${it.frequency_hz / 1000} kHz, ` : ""}${it.channel}`]);
    const first = Math.max(path.waveforms.findIndex((it) => it.frequency_hz === path.judged_at_hz), 0);
    const plot = (at) => fill(plots, path.waveforms[at] ? waveformPlots(path.waveforms[at], path.gate_us) : el("p", "It has no stored waveform."));
    fill(body,
      el(".row", sourceTag(scan.source),
        titles.length > 1 && choose("Waveform", titles, first, plot),
        scan.closed && button("Correct label", () => correct(path.labels), "push")),
      path.verdicts.map((it) => el("p", `${capital(it.stage)}: `, tag(spaced(it.label), TONES[it.severity]), ` ${it.detail}`)),
      path.figures.length > 0 && figures(path.figures), plots, path.trend.length > 1 && trendPlot(path.trend));
    plot(first);
  }

  await draw();
  dialog(`${name}, scan ${scan.name}`, body);
}
