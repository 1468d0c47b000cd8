// Shows one view, and keeps it in step with the service. A view is {node, onStatus?, onEvent?, leave?}.
import { Refusal, events, get, post } from "./api.js";
import { button, changed, el, fill } from "./dom.js";
import { alarmsView } from "./views/alarms.js";
import { compareView, historyView, oneScanView } from "./views/history.js";
import { overviewView } from "./views/overview.js";
import { probeView } from "./views/probe.js";
import { queueView } from "./views/queue.js";
import { capital, sourceTag } from "./words.js";

const TABS = { overview: overviewView, history: historyView, alarms: alarmsView, queue: queueView, probe: probeView };
const VIEWS = { ...TABS, scan: oneScanView, compare: compareView };
const STATUS_EVERY_MS = 3000, RETRY_MS = 1000, SOONEST_MS = 250;

const $ = (selector) => document.querySelector(selector);
const pause = (ms) => new Promise((done) => setTimeout(done, ms));
const trouble = { lostAt: null, needsToken: false, message: null };
let view, status, wake;

function show() {
  const [asked, ...parts] = location.hash.slice(1).split("/");
  const name = Object.hasOwn(VIEWS, asked) ? asked : "overview";
  view?.leave?.();
  view = VIEWS[name](...parts.map(Number));
  fill($("main"), view.node);
  fill($("nav"), Object.keys(TABS).map((tab) =>
    el("a", { href: `#${tab}`, ariaCurrent: tab === (name in TABS ? name : "history") ? "page" : null }, capital(tab))));
  view.onStatus?.(status);
}

function showBanners() {
  const { lostAt, needsToken, message } = trouble;
  document.body.classList.toggle("stale", !!lostAt);
  if (!changed($("#banners"), trouble, status?.prompt)) return;
  fill($("#banners"),
    lostAt && el(".banner.bad", `No contact with the service since ${lostAt}. What is shown may be out of date. Trying again.`),
    needsToken && tokenForm(),
    message && el(".banner.doubt", `${capital(message)}.`, button("Dismiss", () => complain({ message: null }))),
    status?.prompt && el(".banner.good", el("strong", status.prompt), button("Done", () => post("answer", { prompt: status.prompt }))));
}

function tokenForm() {
  const input = el("input", { type: "password", ariaLabel: "Token or link", required: true, autocomplete: "off" });
  const onsubmit = (event) => {
    event.preventDefault();
    sessionStorage.token = decodeURIComponent(input.value.trim().split("#token=").at(-1));
    complain({ needsToken: false });
  };
  return el("form.banner.doubt", { onsubmit },
    "That needs the token. Paste the link from “toneburst dashboard --data DIR”:", input, el("button", "Use it"));
}

function complain(news) {
  Object.assign(trouble, news);
  showBanners();
}

function explain(error) {
  if (!(error instanceof Refusal)) return false;
  complain(error.status === 401 ? { needsToken: true } : { message: error.message });
  return true;
}

async function readStatus() {
  status = await get("status", {}, { signal: AbortSignal.timeout(15_000) });
  document.title = `${status.alarm ? "ALARM: " : ""}${status.station} - toneburst`;
  fill($("#station"), status.station);
  fill($("#source"), sourceTag(status.source));
}

// One connection's worth: the status now and then, and at once after an event.
async function follow() {
  await readStatus();
  complain({ lostAt: null });
  show();
  let ended = false, news = false;
  (async () => {
    for await (const event of events(status.last_event)) {
      if (ended) break;
      view.onEvent?.(event);
      news = true;
      wake?.();
    }
  })().catch(() => {}).finally(() => {
    ended = true;
    wake?.();
  });
  try {
    while (!ended) {
      if (!news) await Promise.race([pause(STATUS_EVERY_MS), new Promise((done) => (wake = done))]);
      if (ended) break;
      news = false;
      await readStatus();
      showBanners();
      view.onStatus?.(status);
      await pause(SOONEST_MS);
    }
  } finally {
    ended = true;
  }
}

const offline = (error) => error?.name === "TimeoutError" || (error instanceof TypeError && /fetch|network|load failed/i.test(error.message));
addEventListener("unhandledrejection", (event) => (explain(event.reason) || offline(event.reason)) && event.preventDefault());
addEventListener("error", (event) => explain(event.error) && event.preventDefault());
addEventListener("hashchange", () => (location.hash.startsWith("#token=") ? location.reload() : status && show()));

for (;;) {
  await follow().catch((error) => explain(error) || offline(error) || reportError(error));
  if (!trouble.needsToken || status) complain({ lostAt: trouble.lostAt ?? new Date().toLocaleTimeString("sv-SE") });
  await pause(RETRY_MS);
}
