import { post } from "../api.js";
import { signed } from "../dialogs.js";
import { button, card, changed, el, fill, table } from "../dom.js";
import { capital, lasting, tag, when } from "../words.js";

const arm = () => signed("Arm the laser",
  "Scheduled and resumed scans will open the shutter with nobody asked. Check that the area is closed off and the hardware interlock works.",
  [], (values) => post("arm", values));

function controls({ state, detail, paused, armed }) {
  return el(".row",
    tag(state, ["idle", "scanning"].includes(state) ? "good" : "doubt"), el("span", capital(detail)),
    el(".row.push",
      armed === false && button("Arm the laser", arm), armed && button("Disarm", () => post("disarm")),
      paused ? button("Resume", () => post("resume")) : button("Pause", () => post("pause")),
      button("Scan now", () => post("runs"), "primary")));
}

const runs = (queue) => queue.length === 0 ? el("p", "Nothing is queued.") :
  table(["Run", "Campaign", "State", "Queued", ""], queue.map((run) => [
    run.id, run.campaign ?? "every path", [run.state, run.scan && [", ", el("a", { href: `#scan/${run.scan}` }, `scan ${run.scan}`)]],
    when(run.queued_at), button("Cancel", () => post(`runs/${run.id}/cancel`)),
  ]));

const schedule = (campaigns) => campaigns.length === 0 ? el("p", "The station file has no campaigns.") :
  table(["Campaign", "Schedule", "Next runs", "Takes about", ""], campaigns.map((it) => [
    it.name, it.schedule, it.next_runs.slice(0, 3).map((time) => el(".nowrap", when(time))),
    it.expected_duration_s != null && lasting(it.expected_duration_s), button("Run now", () => post("runs", { campaign: it.name })),
  ]));

const instruments = ({ instruments: identities, faults }) => [
  Object.values(faults).map((fault) => el("p.bad.toned", `${capital(fault)}.`)),
  table(["Role", "Identity"], Object.entries(identities).map(([role, identity]) => [capital(role), identity])),
];

export function queueView() {
  const node = el(".stack");
  return {
    node,
    onStatus({ state, detail, paused, armed, queue, campaigns, equipment }) {
      if (!changed(node, state, detail, paused, armed, queue, campaigns, equipment.instruments, equipment.faults)) return;
      fill(node,
        card("Queue", controls({ state, detail, paused, armed }), el(".wide", runs(queue))),
        card("Campaigns", el(".wide", schedule(campaigns))),
        card("Instruments", el(".wide", instruments(equipment))));
    },
  };
}
