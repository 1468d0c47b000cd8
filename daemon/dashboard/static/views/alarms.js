import { get, post } from "../api.js";
import { signed } from "../dialogs.js";
import { button, card, el, fill, table } from "../dom.js";
import { capital, stamp, tag } from "../words.js";

const MOST_CLEARED = 200;

const acknowledge = (alarm) => signed("Acknowledge", "This records that you have seen the alarm. It goes on standing.",
  [{ name: "note", label: "Note" }], (values) => post(`alarms/${alarm.id}/acknowledge`, values));

const clear = (alarm) => signed("Clear", "Clear an alarm only once its cause is dealt with. A scan that finds it again raises it again.",
  [{ name: "because", label: "What was done", required: true }], (values) => post(`alarms/${alarm.id}/clear`, values));

const signature = (time, by, note) => [stamp(time), by && `, ${by}`, note && el(".faint", note)];

function alarmTable(alarms, lastHeading, lastCell) {
  if (!alarms.length) return el("p", "None.");
  return el(".wide", table(["Kind", "Raised", "Message", "Acknowledged", lastHeading], alarms.map((alarm) => [
    [tag(alarm.category, alarm.category === "damage" ? "bad" : "doubt"), el("div", alarm.key)],
    [stamp(alarm.raised_at), alarm.scan && el("div", el("a", { href: `#scan/${alarm.scan}` }, `scan ${alarm.scan}`))],
    [capital(alarm.message), alarm.clears && el(".faint", `${capital(alarm.clears)}.`)],
    alarm.acknowledged_at ? signature(alarm.acknowledged_at, alarm.acknowledged_by, alarm.note)
      : !alarm.cleared_at && button("Acknowledge", () => acknowledge(alarm), "primary"),
    lastCell(alarm),
  ])));
}

export function alarmsView() {
  const node = el(".stack");
  async function load() {
    const alarms = (await get("alarms", { include_cleared: true })).reverse();
    fill(node,
      card("Standing alarms", alarmTable(alarms.filter((it) => !it.cleared_at), "", (it) => button("Clear", () => clear(it)))),
      card("Cleared alarms", alarmTable(alarms.filter((it) => it.cleared_at).slice(0, MOST_CLEARED), "Cleared",
        (it) => signature(it.cleared_at, it.cleared_by, it.cleared_because))));
  }
  load();
  return { node, onEvent: ({ type }) => type.startsWith("alarm_") && load() };
}
