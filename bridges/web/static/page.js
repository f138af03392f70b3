import { byId, fillList, write } from "./elements.js";
import { duration, moment, percent } from "./format.js";
import { drawRadar } from "./radar.js";
import { drawTraces } from "./traces.js";

const POLL_MS = 500;
const STALE_MS = 2000;
const GIVE_UP_MS = 8000;
const BARS = 6;
const FAULTS = 6;
const UNREACHABLE = "This page cannot reach the nose.";

const STATES = {
  warming_up: ["Warming up", "Waiting for the sensors."],
  untrained: ["Untrained", "There is no usable model. Record some odors, then train one."],
  air: ["Clean air"],
  unknown: ["Unknown odor", "Something is there that matches no trained odor."],
  fault: ["Fault", "Too few channels work, or no frames are coming."],
};

let epoch = "";
let points = [];
let noseName = "enose";
let freshAt = null;
let watchdog;
let clockOffsetMs = 0; // from the server's monotonic clock to this device's time of day

const nameOf = ({ state, odor }) => odor ?? STATES[state]?.[0] ?? state;

function showAnswer({ state, kind, headline, detail, note = "", faults = {} }) {
  document.body.dataset.state = state;
  document.title = `${headline} · ${noseName}`;
  byId("headline").classList.toggle("long", headline.length > 16);
  for (const [id, text] of Object.entries({ kind, headline, detail, note })) write(byId(id), text);
  const rows = Object.entries(faults);
  if (rows.length > FAULTS) rows.splice(FAULTS - 1, Infinity, ["", `and ${rows.length - FAULTS + 1} more`]);
  fillList(byId("faults"), "fault", rows, (row, texts) => {
    texts.forEach((text, index) => write(row.children[index], text));
  });
}

function showStale(reason) {
  const note = freshAt ? `Everything else here is from ${moment(freshAt)}.` : "";
  showAnswer({ state: "stale", kind: "Stale", headline: "No data", detail: reason, note });
  write(byId("source"), "offline");
}

function showReading({ reading, warmup_left_s: warmupS, episodes: [latest] }) {
  let detail = STATES[reading.state]?.[1] ?? `${percent(reading.confidence)} confidence`;
  if (reading.state === "warming_up" && warmupS > 0) detail = `The heaters need ${duration(warmupS)} more.`;
  const lasting = latest?.open && latest.state === reading.state && latest.odor === reading.odor;
  const kind = (reading.state === "odor" ? "Odor" : "Now") + (lasting ? ` · for ${duration(latest.duration_s)}` : "");
  showAnswer({ ...reading, kind, headline: nameOf(reading), detail });
}

// The likeliest classes show, in the model's order, so that bars do not trade places.
function showBeliefs({ belief, state, odor }) {
  const all = Object.entries(belief ?? {});
  const ranked = [...all].sort((a, b) => b[1].toFixed(2) - a[1].toFixed(2));
  const likeliest = new Set(all.length > BARS + 1 ? ranked.slice(0, BARS) : all);
  const others = all.filter((entry) => !likeliest.has(entry));
  const fill = (row, [name, share]) => {
    const [title, label, track] = row.children;
    write(title, name);
    write(label, percent(share));
    row.title = name;
    row.classList.toggle("named", name === (state === "air" ? "air" : odor));
    track.firstElementChild.style.width = `${100 * share}%`;
  };
  fillList(byId("beliefs"), "belief", all.filter((entry) => likeliest.has(entry)), fill);
  fillList(byId("other-beliefs"), "belief", others, fill);
  byId("others").hidden = !others.length;
  write(byId("others").firstElementChild, `${others.length} more`);
}

function showEpisodes({ episodes, now, replay }) {
  const offsetMs = Date.now() - 1000 * now;
  if (Math.abs(offsetMs - clockOffsetMs) > STALE_MS) clockOffsetMs = offsetMs;
  fillList(byId("episodes"), "episode", episodes, (row, episode) => {
    const { start, state } = episode;
    let began = moment(new Date(clockOffsetMs + 1000 * start));
    if (replay) began = start > 1e9 ? moment(new Date(1000 * start)) : `at ${Math.round(start)} s`;
    const peak = state === "unknown" ? "" : percent(episode.peak_confidence);
    [nameOf(episode), began, duration(episode.duration_s), peak].forEach((text, index) => {
      write(row.children[index], text);
    });
    row.dataset.state = state;
  });
}

function show(view) {
  noseName = view.name;
  write(byId("name"), noseName);
  points = [...(view.epoch === epoch ? points : []), ...view.points].slice(-view.max_points);
  epoch = view.epoch;
  if (view.stale) return showStale(view.stale);
  freshAt = new Date();
  write(byId("source"), view.replay ? "replay" : "live");
  showReading(view);
  showBeliefs(view.reading);
  showEpisodes(view);
  drawRadar(view);
  drawTraces(view, points);
}

async function refresh() {
  const askedAt = performance.now();
  const query = new URLSearchParams({ epoch, after: points.at(-1)?.[0] ?? 0 });
  const response = await fetch(`live?${query}`, { signal: AbortSignal.timeout(GIVE_UP_MS) });
  const view = await response.json();
  if (performance.now() - askedAt > STALE_MS) view.stale ??= "The connection is too slow.";
  clearTimeout(watchdog);
  watchdog = setTimeout(showStale, STALE_MS, UNREACHABLE);
  show(view);
}

async function poll() {
  if (!document.hidden) await refresh().catch(() => showStale(UNREACHABLE));
  setTimeout(poll, POLL_MS);
}

// A phone freezes a hidden page, and would show its last answer on waking.
document.addEventListener("visibilitychange", () => {
  clearTimeout(watchdog);
  showStale("This page paused while it was hidden.");
});
poll();
