// The first screen: is the structure all right, is the equipment, and when is the next scan?
import { post } from "../api.js";
import { button, changed, el, fill } from "../dom.js";
import { CONDITION_TONES, capital, lasting, secondsUntil, stamp } from "../words.js";
import { scanPanel } from "./scan.js";

const MOST_LINES = 3;

const answer = (id, question, tone, headline, ...details) =>
  el(`section.card.answer.${tone}`, { id }, el("h2", question), el("strong", headline), details);
const lines = (texts) => [
  texts.slice(0, MOST_LINES).map((text) => el("p", `${capital(text)}.`)),
  texts.length > MOST_LINES && el("p", `And ${texts.length - MOST_LINES} more.`),
];
const alarmsLink = (alarms) => alarms.length > 0 &&
  el("p", el("a", { href: "#alarms" }, alarms.some((it) => !it.acknowledged_at) ? "Acknowledge" : "Acknowledged; see alarms"));

function structure({ structure: scan, alarms }) {
  const ask = (...parts) => answer("structure", "Is the structure all right?", ...parts);
  const damage = alarms.filter((alarm) => alarm.category === "damage");
  const asOf = scan && el("p.faint", el("a", { href: `#scan/${scan.id}` }, `Scan ${scan.name ?? scan.id}`),
    scan.campaign && ` (${scan.campaign})`, `: ${scan.condition}, `, stamp(scan.finished_at));
  const standing = damage.map((it) => `${it.key} alarm: ${it.message}. ${capital(it.clears)}`);
  if (damage.length) return ask("bad", "No: damage alarm", lines(standing), asOf, alarmsLink(damage));
  if (!scan) return ask("doubt", "Not known", el("p", "No scan of the whole plan has finished yet."));
  const overdue = alarms.filter((alarm) => alarm.key === "overdue");
  if (overdue.length && scan.condition === "healthy") return ask("doubt", "Not known: overdue", lines(overdue.map((it) => it.message)), asOf);
  const headline = { healthy: "Yes: healthy", inconclusive: "Not known: inconclusive", damaged: "No: damaged" }[scan.condition];
  const why = scan.condition === "healthy" ? ["no damage was found within the coverage that the scan states"] : scan.reasons;
  return ask(CONDITION_TONES[scan.condition], headline, lines(why), asOf);
}

function equipment({ state, detail, equipment: { faults, checked_at }, alarms }) {
  const ask = (...parts) => answer("equipment", "Is the equipment all right?", ...parts);
  const raised = alarms.filter((alarm) => alarm.category === "equipment");
  const problems = [...new Set([...(state === "unresponsive" ? [`the service is ${detail}`] : []), ...Object.values(faults), ...raised.map((it) => it.message)])];
  if (problems.length) return ask("bad", "No: needs attention", lines(problems), alarmsLink(raised));
  if (!checked_at) return ask("doubt", "Not checked yet");
  return ask("good", "Yes: working", el("p.faint", "The instruments last answered ", stamp(checked_at)));
}

function nextScan({ state, detail, paused, armed, campaigns, current_scan: scan, queue }) {
  const ask = (...parts) => answer("next", "When is the next scan?", ...parts);
  const queueLink = el("p", el("a", { href: "#queue" }, "Open the queue"));
  if (paused) return ask("doubt", "Paused", detail && lines([detail]), button("Resume", () => post("resume")));
  if (state === "waiting") return ask("doubt", "Waiting", lines([detail]), queueLink);
  if (scan) {
    return ask("good", "Scanning now", el("progress", { value: scan.steps_measured, max: scan.steps_planned }),
      el("p.faint", `${scan.steps_measured} of ${scan.steps_planned} steps`));
  }
  if (queue.length) return ask("good", "Starting", queueLink);
  const now = el("p", button("Scan now", () => post("runs"), "primary"));
  const [next] = campaigns.filter((it) => it.next_runs.length).sort((a, b) => secondsUntil(a.next_runs[0]) - secondsUntil(b.next_runs[0]));
  if (!next) return ask("", "None scheduled", now);
  return ask(armed === false ? "doubt" : "good", `In ${lasting(secondsUntil(next.next_runs[0]))}`,
    el("p.faint", `${next.name}, `, stamp(next.next_runs[0])),
    armed === false && el("p", el("a", { href: "#queue" }, "It will wait until the laser is armed.")), now);
}

export function overviewView() {
  const questions = [structure, equipment, nextScan];
  const [answers, holder] = [el(".answers", questions.map(() => el("div"))), el("div")];
  let panel;
  return {
    node: [answers, holder],
    onEvent: (event) => panel?.onEvent(event),
    onStatus(status) {
      questions.map((question) => question(status)).forEach((card, at) => {
        if (card.outerHTML !== answers.children[at].outerHTML) answers.children[at].replaceWith(card);
      });
      const scan = status.current_scan ?? status.last_scan;
      if (scan && changed(holder, scan.id)) fill(holder, (panel = scanPanel(scan.id)).node);
    },
  };
}
