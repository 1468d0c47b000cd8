// One scan. While it is open, it draws itself from the events.
import { download, get } from "../api.js";
import { button, el, figures, fill, table } from "../dom.js";
import { pathsPlot } from "../plots/paths.js";
import { pipePlot } from "../plots/pipe.js";
import { rawPlot } from "../plots/waveform.js";
import { TONES, capital, conditionTag, sourceTag, spaced, tag, when } from "../words.js";
import { openPath } from "./path.js";

const REDRAWN_BY = ["steps_planned", "scan_closed", "label_corrected"];
const MOST_ROWS = 500;

// Runs `task` at once or, if it is running, once more afterwards.
function coalesced(task) {
  let running, again;
  return async function run() {
    if (running) return void (again = true);
    running = true;
    try {
      await task();
      await new Promise((done) => setTimeout(done, 200));
    } finally {
      running = false;
    }
    if (again) {
      again = false;
      run();
    }
  };
}

export function scanPanel(id) {
  const node = el("section.card");
  const [pathList, latest] = [el(".scroll"), el("div")];
  let scan, plot, seen = 0, redrawn = false;
  const open = (path) => openPath(scan, path);

  function listPaths() {
    const worstFirst = scan.paths.toSorted((a, b) => (b.severity ?? -1) - (a.severity ?? -1)).slice(0, MOST_ROWS);
    fill(pathList, table(["Path", scan.closed ? "Verdict" : "Provisional verdict", "Confidence or reason"], worstFirst.map((path) => [
      button(path.path, () => open(path.path), "link"),
      [path.label ? tag(spaced(path.label), TONES[path.severity]) : el("span.faint", scan.closed ? "not measured" : "waiting"),
        path.corrected && ` operator: ${spaced(path.corrected)}`],
      path.detail,
    ])));
  }

  async function draw() {
    scan = await get(`views/scans/${id}`);
    seen = scan.last_verdict;
    const fromAbove = scan.paths.some((path) => path.ends_mm);
    plot = fromAbove ? pathsPlot(scan, open) : scan.curves.length ? pipePlot(scan) : latest;
    const { headings, rows, flagged } = scan.indication_table;
    const stressed = rows.map((row, at) => (flagged[at] ? row.map((cell) => el("strong", cell)) : row));
    const findings = scan.closed && [
      scan.reasons.length > 0 && el("ul", scan.reasons.map((reason) => el("li", capital(reason)))),
      el("h3", "Indications"), rows.length ? el(".wide", table(headings, stressed)) : el("p", "None."),
      el("h3", "Coverage and figures"), figures(scan.figures)];
    const paths = [el("h3", `${scan.paths.length} paths, worst first`), pathList];
    fill(node,
      el(".row", el("h2", `Scan ${scan.name}`), scan.closed ? conditionTag(scan.condition) : tag("in progress"),
        scan.alarm && tag("alarm", "bad"), sourceTag(scan.source), el("span.faint", when(scan.time), scan.campaign && `, campaign ${scan.campaign}`),
        scan.closed && button("Report", () => download("views/report", { scan: id }, `scan-${id}.html`), "push")),
      el(".scan", el(fromAbove ? "div" : ".across", plot), el(fromAbove ? "div" : ".across", findings, paths)));
    listPaths();
  }

  async function addVerdicts() {
    const news = await get(`views/scans/${id}/verdicts`, { after: seen });
    seen = news.last_verdict;
    const byName = new Map(scan.paths.map((path) => [path.path, path]));
    for (const verdict of news.verdicts) {
      const path = byName.get(verdict.path);
      if (path && verdict.severity > (path.severity ?? -1)) Object.assign(path, verdict);
    }
    plot.update?.();
    if (!pathList.matches(":hover")) listPaths();
    if (plot === latest && news.latest_path) {
      const path = news.latest_path;
      fill(latest, el("h3", `Latest: ${path}`), rawPlot((await get(`views/scans/${id}/path`, { name: path })).waveforms[0], 300));
    }
  }

  const refresh = coalesced(() => {
    if (redrawn) return scan.closed ? null : addVerdicts();
    redrawn = true;
    return draw();
  });
  refresh();
  return {
    node,
    onEvent({ scan: about, type }) {
      if (about !== id) return;
      if (REDRAWN_BY.includes(type)) redrawn = false;
      if (!redrawn || type === "paths_judged") refresh();
    },
  };
}
