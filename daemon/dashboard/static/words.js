// How states and times are shown.
import { el } from "./dom.js";

export const TONES = ["good", "doubt", "bad"]; // by a verdict's severity
export const CONDITION_TONES = { healthy: "good", inconclusive: "doubt", damaged: "bad" };

export const capital = (text) => text.charAt(0).toUpperCase() + text.slice(1);
export const spaced = (name) => name.replaceAll("_", " ");
export const tag = (text, tone = "") => el(`span.tag.${tone}`, text);
export const conditionTag = (condition) => tag(condition, CONDITION_TONES[condition]);
export const sourceTag = (source) => source && source !== "measured" && tag(source, "source");

export function when(time) {
  const date = new Date(time);
  // A recording's own time is whatever its author typed.
  if (!time || !/^\d{4}-\d\d-\d\d/.test(time) || Number.isNaN(date.getTime())) return time ?? "";
  return date.toLocaleString("sv-SE", { dateStyle: "short", timeStyle: "short" });
}

export const stamp = (time) => el("span.nowrap", when(time));

export function lasting(seconds) {
  if (seconds < 90) return `${Math.max(Math.round(seconds), 1)} s`;
  if (seconds < 5400) return `${Math.round(seconds / 60)} min`;
  return seconds < 172800 ? `${Math.round(seconds / 3600)} h` : `${Math.round(seconds / 86400)} days`;
}

export const secondsUntil = (time) => (new Date(time) - Date.now()) / 1000;
