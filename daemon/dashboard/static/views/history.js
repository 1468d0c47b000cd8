// Past scans: trends, the list, one scan, and two side by side.
import { download, get, post } from "../api.js";
import { signed } from "../dialogs.js";
import { button, card, choose, el, fill, table } from "../dom.js";
import { trendChart } from "../plots/chart.js";
import { capital, conditionTag, sourceTag, stamp, tag } from "../words.js";
import { scanPanel } from "./scan.js";

export const oneScanView = scanPanel;

export function compareView(...ids) {
  const panels = ids.slice(0, 2).map(scanPanel);
  return { node: el(".columns", panels.map((it) => it.node)), onEvent: (event) => panels.forEach((it) => it.onEvent(event)) };
}

export function historyView() {
  const [trends, list, actions, picker] = [el(".columns"), el(".wide"), el(".row"), el(".row")];
  const chosen = new Set();
  let series, lines = [], baseline = [];

  function showActions() {
    const ids = [...chosen].sort((a, b) => a - b);
    const change = (title, action) => () => signed(title,
      `Later scans are compared with scan${ids.length > 1 ? "s" : ""} ${ids.join(", ")}. Any damage already in them will count as normal.`,
      [{ name: "note", label: "Why" }], (values) => post("baselines", { action, scans: ids, ...values }));
    const onlyIf = (enabled, node) => Object.assign(node, { disabled: !enabled });
    fill(actions,
      onlyIf(ids.length === 2, button("Compare two", () => (location.hash = `compare/${ids.join("/")}`))),
      (baseline.length ? [["Extend baseline", "extend"], ["Replace baseline", "replace"]] : [["Set baseline", "set"]])
        .map(([title, action]) => onlyIf(ids.length, button(title, change(title, action)))),
      onlyIf(lines.length, button("Report on all", () => download("views/report", { series }, "report.html"), "push")));
  }

  function showList(more) {
    const tick = ({ id }) => el("input", {
      type: "checkbox", ariaLabel: `Choose scan ${id}`, checked: chosen.has(id),
      onchange: () => showActions(chosen.delete(id) || chosen.add(id)),
    });
    fill(list,
      lines.length ? table(["", "Scan", "Time", "Condition", "Campaign", "Reason"], lines.map((line) => [
        tick(line), el("a", { href: `#scan/${line.id}` }, line.name), stamp(line.time),
        el(".row", ["complete", "aborted"].includes(line.state) ? conditionTag(line.condition) : tag("in progress"),
          line.alarm && tag("alarm", "bad"), baseline.includes(line.id) && tag("baseline"), sourceTag(line.source)),
        line.campaign, capital(line.reason),
      ])) : el("p", "No scan has been made yet."),
      more && el("p", button("Show older", async () => {
        const page = await get("views/scans", { series, before: lines.at(-1).id });
        lines.push(...page.lines);
        showList(page.more);
      })));
  }

  async function load() {
    const history = await get("views/history", series ? { series } : {});
    ({ series, lines, baseline } = history);
    const options = history.all_series.map((it) => [it.id, `${it.station}, ${it.source} (series ${it.id})`]);
    fill(picker, options.length > 1 && choose("Series", options, series, (value) => {
      series = value;
      chosen.clear();
      load();
    }));
    fill(trends, history.trends.length ? history.trends.map(trendChart) : el("p.faint", "Trends appear once two scans differ."));
    showList(history.more);
    showActions();
  }

  load();
  return {
    node: [card("Trends", picker, trends), card("Scans", actions, list)],
    onEvent: ({ type }) => ["scan_started", "scan_closed", "baseline_changed"].includes(type) && load(),
  };
}
