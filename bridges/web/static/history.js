// The bars of the last hour, day or week, and the latest episodes.

import { share } from "./curve.js";
import { byId, fillList, write, writeAll } from "./elements.js";
import { showEventsBetween } from "./events.js";
import { clock, duration, moment, nameOf, percent, strength } from "./format.js";
import { get } from "./server.js";

const REFRESH_MS = 20000;
const TICK_EVERY_MIN = { hour: 15, day: 360, week: 1440 };
const WATCHED_SHARE = 0.9; // a bar with less of its minutes is drawn faintly
const REACH_PX = 14; // a finger covers several bars

let span = null; // until the server has said how much history there is
let shown = { start: 0, bar_s: 60, bars: [] };
let askedAt = -Infinity;

function ticks({ start, bar_s: barS, bars }) {
  return bars.flatMap((_, index) => {
    const date = new Date(1000 * (start + index * barS));
    const minute = 60 * date.getHours() + date.getMinutes();
    const place = index / bars.length;
    if (minute % TICK_EVERY_MIN[span] >= barS / 60 || place > 0.92) return [];
    return [[place, span === "week" ? date.toLocaleDateString([], { weekday: "short" }) : clock(date / 1000)]];
  });
}

function draw() {
  byId("bars").classList.toggle("many", span !== "hour");
  const peak = Math.max(...shown.bars.map((bar) => bar?.[2] ?? 0));
  fillList(byId("bars"), "bar", shown.bars, (element, bar) => {
    const [condition, , intensity, minutes] = bar ?? ["absent", null, 0, Infinity];
    element.dataset.state = condition;
    element.style.height = `${100 * share(intensity, peak)}%`;
    element.classList.toggle("partial", element.nextSibling !== null && 60 * minutes < WATCHED_SHARE * shown.bar_s);
  });
  fillList(byId("ticks"), "line", ticks(shown), (row, [place, text]) => {
    write(row, text);
    row.style.left = `${100 * place}%`;
  });
  for (const button of byId("spans").children) button.setAttribute("aria-pressed", button.value === span);
}

async function load() {
  askedAt = performance.now();
  if (span === null) {
    const { bars } = await get("history", { span: "week" });
    const hours = bars.length - bars.findIndex((bar, index) => bar || index === bars.length - 1);
    span ??= hours > 25 ? "week" : hours > 2 ? "day" : "hour";
  }
  const wanted = span;
  const answer = await get("history", { span });
  if (wanted !== span) return;
  shown = answer;
  draw();
}

export async function refreshHistory() {
  if (performance.now() - askedAt > REFRESH_MS) await load();
}

// The tallest bar within reach, and of equal ones the nearest.
function barAt({ clientX }) {
  const { left, width } = byId("bars").getBoundingClientRect();
  const away = (index) => Math.abs(left + (width * (index + 0.5)) / shown.bars.length - clientX);
  const height = (index) => Math.floor(shown.bars[index]?.[2] ?? 0);
  const near = [...shown.bars.keys()].filter((index) => away(index) < Math.max(REACH_PX, width / shown.bars.length / 2));
  return near.sort((a, b) => height(b) - height(a) || away(a) - away(b))[0];
}

function point(index) {
  [...byId("bars").children].forEach((bar, at) => bar.classList.toggle("pointed", at === index));
  if (index === undefined) return write(byId("bar-caption"), "");
  const parts = [moment(shown.start + index * shown.bar_s)];
  if (shown.bars[index]) {
    const [condition, odor, peak, minutes] = shown.bars[index];
    parts.push(nameOf(condition, odor), `peak ${strength(peak)}`);
    if (60 * minutes < shown.bar_s) parts.push(`${minutes} of ${shown.bar_s / 60} min seen`);
  } else parts.push("no readings");
  write(byId("bar-caption"), parts.join(" · "));
}

export function showEpisodes({ episodes, replay }) {
  fillList(byId("episodes"), "episode", episodes, (row, episode) => {
    const { start, condition, odor } = episode;
    const began = replay && start < 1e9 ? `at ${Math.round(start)} s` : moment(start);
    const peak = condition === "odor" || condition === "air" ? percent(episode.peak_confidence) : "";
    writeAll(row, nameOf(condition, odor), began, duration(episode.duration_s), peak);
    row.dataset.state = condition;
  });
}

byId("bars").onpointermove = (event) => point(barAt(event));
byId("bars").onpointerleave = (event) => event.pointerType === "mouse" && point();
byId("bars").onclick = (event) => {
  const index = barAt(event);
  point(index);
  if (index !== undefined) showEventsBetween(shown.start + index * shown.bar_s, shown.bar_s);
};
for (const button of byId("spans").children) {
  button.onclick = () => {
    [span, askedAt] = [button.value, -Infinity];
    point();
    load().catch(() => {}); // the headline reports an outage
  };
}
