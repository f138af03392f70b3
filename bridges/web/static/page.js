import { showAnswer, showBeliefs, showReading } from "./answer.js";
import { byId, write } from "./elements.js";
import { canUndo, refreshEvents } from "./events.js";
import { duration, moment } from "./format.js";
import { refreshHistory, showEpisodes } from "./history.js";
import { drawRadar } from "./radar.js";
import { get, UNREACHABLE } from "./server.js";
import { showTeaching } from "./teaching.js";
import { drawTraces } from "./traces.js";

const POLL_MS = 500;
const SLOW_PERIOD_S = 2; // from here on the header says why little moves

let epoch = "";
let points = [];
let freshAt = null;
let watchdog;

function showStale(reason) {
  const note = freshAt ? `The last reading was at ${moment(freshAt)}.` : "";
  showAnswer({ condition: "stale", kind: "Stale", headline: "No data", detail: reason, note });
  write(byId("source"), "offline");
}

function show(view) {
  write(byId("name"), view.name);
  points = [...(view.epoch === epoch ? points : []), ...view.points].slice(-view.max_points);
  epoch = view.epoch;
  showEpisodes(view);
  if (view.stale) return showStale(view.stale);
  freshAt = Date.now() / 1000;
  const pace = view.period_s >= SLOW_PERIOD_S ? `, every ${duration(view.period_s)}` : "";
  write(byId("source"), view.replay ? "replay" : `live${pace}`);
  showReading(view);
  showBeliefs(view);
  drawRadar(view);
  drawTraces(view, points);
}

async function refresh() {
  const askedAt = performance.now();
  const view = await get("live", { epoch, after: points.at(-1)?.[0] ?? 0 });
  const patienceMs = 1000 * view.patience_s;
  if (performance.now() - askedAt > patienceMs) view.stale ??= "The connection is too slow.";
  clearTimeout(watchdog);
  watchdog = setTimeout(showStale, patienceMs, UNREACHABLE);
  show(view);
  await Promise.all([refreshEvents(view), refreshHistory()]);
  showTeaching(view.teaching, canUndo());
}

// One lost request is no outage. The watchdog says when the last answer is too old.
async function poll() {
  if (!document.hidden) await refresh().catch((error) => error.message === UNREACHABLE || console.error(error));
  setTimeout(poll, POLL_MS);
}

// A phone freezes a hidden page, and would show its last answer on waking.
function awaitAnswer() {
  showAnswer({ condition: "connecting", kind: "Now", headline: "Connecting", detail: "Asking the nose." });
  write(byId("source"), "connecting");
  clearTimeout(watchdog);
  if (!document.hidden) watchdog = setTimeout(showStale, 8 * POLL_MS, UNREACHABLE);
}

document.addEventListener("visibilitychange", awaitAnswer);
awaitAnswer();
poll();
