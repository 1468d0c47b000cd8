// A live trace of one path, for setting up a probe. Nothing is stored.
import { get, post } from "../api.js";
import { button, card, choose, el, fill } from "../dom.js";
import { qualityFigures, rawPlot } from "../plots/waveform.js";

// A page left open must not keep a source firing.
const LONGEST_RUN_MS = 120_000, BETWEEN_MS = 300;

export function probeView() {
  const [controls, trace] = [el(".row"), el("div")];
  let picker, running = false;

  function showControls() {
    fill(controls, picker, running ? button("Stop", stop, "primary") : [button("Fire once", () => run(0), "primary"), button("Keep firing", () => run(LONGEST_RUN_MS))]);
  }

  function stop() {
    running = false;
    showControls();
  }

  async function run(duration_ms) {
    const [until, mine] = [Date.now() + duration_ms, (running = {})];
    showControls();
    try {
      do {
        const waveforms = await post("views/trace", { path: picker.value });
        fill(trace, waveforms.map((it) => [waveforms.length > 1 && el("h3", it.channel), qualityFigures(it), rawPlot(it, 320)]));
        await new Promise((done) => setTimeout(done, duration_ms && BETWEEN_MS));
      } while (running === mine && Date.now() < until && !document.hidden);
    } finally {
      if (running === mine) stop();
    }
  }

  get("views/paths").then((paths) => {
    picker = choose("Path", paths.map((path) => [path, path]));
    showControls();
  });
  const warning = "This moves to the path and fires the source. Nothing is stored. Firing stops after two minutes, or when you leave this page.";
  return { node: card("Live trace", el("p.faint", warning), controls, trace), leave: stop };
}
