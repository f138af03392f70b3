// The list of events, and the dialog that names one.

import { drawCurve } from "./curve.js";
import { byId, fillList, write, writeAll, writeProse } from "./elements.js";
import { clock, duration, moment, plural, strength } from "./format.js";
import { get } from "./server.js";
import { change, offerOdors } from "./teaching.js";

const SUGGESTIONS = 12;
const GOLDEN_ANGLE = 137.5; // steps of it keep the colours of neighbouring kinds apart

let filter = {}; // any of skip, kind, from and to
let page = null;
let odors = [];
let opened = null; // the event in the dialog
let requests = 0;

export const canUndo = () => Boolean(page?.undo);

const hue = (kind) => 130 + GOLDEN_ANGLE * [...kind].reduce((sum, c) => 26 * sum + c.charCodeAt(0) - 64, 0);
const stateOf = ({ label }) => (label === "air" ? "air" : label ? "odor" : "detected");
const guessOf = ({ said }) => (said === "unknown" || said === "air" ? null : said);
const othersLike = (event) => page.kinds[event.kind]?.unnamed.filter((id) => id !== event.id) ?? [];

function titleOf(event) {
  if (event.label) return event.label === "air" ? "Clean air" : event.label;
  return guessOf(event) ? `${guessOf(event)}?` : "Unnamed";
}

function drawEvent(chart, { trace, peak }, top = peak) {
  const run = [0, ...trace].map((intensity, index) => [Math.round((1000 * index) / (trace.length || 1)), intensity]);
  drawCurve(chart, [run], top);
}

function showEvent(event) {
  opened = event;
  const count = page.kinds[event.kind]?.count ?? 1;
  const facts = [`Event ${event.id}`, moment(event.start)];
  facts.push(event.ongoing ? "still going on" : `lasted ${duration(event.duration_s)}`);
  if (event.cut) facts.push(event.cut === "fault" ? "cut short by a fault" : "its end was not seen");
  if (event.said) facts.push(`the model said ${event.said}`);
  byId("event-dialog").dataset.state = stateOf(event);
  write(byId("event-title"), titleOf(event));
  write(byId("event-facts"), facts.join(" · "));
  write(byId("event-peak"), `Intensity, peak ${strength(event.peak)}`);
  write(byId("event-length"), duration(event.trace.length * event.trace_step_s));
  write(byId("event-kind"), count > 1 ? `This has happened ${count.toLocaleString("en")} times.` : "");
  drawEvent(byId("event-chart"), event);
  byId("naming").hidden = !event.air_s;
  byId("unteachable").hidden = Boolean(event.air_s);
  write(byId("was-air"), `This ${event.ongoing ? "is" : "was"} clean air`);
  byId("alike").hidden = !othersLike(event).length;
  write(byId("alike").lastElementChild, `Also ${plural(othersLike(event).length, "unnamed event")} like it`);
}

function open(event) {
  showEvent(event);
  byId("naming").reset();
  const likely = [event.label, page.kinds[event.kind]?.label, guessOf(event)];
  const names = [...new Set([...likely, ...odors])].filter((name) => name && name !== "air");
  fillList(byId("suggestions"), "chip", names.slice(0, SUGGESTIONS), ({ firstElementChild: chip }, name) => {
    write(chip, name);
    chip.onclick = () => (byId("odor-name").value = name);
  });
  byId("event-dialog").showModal();
}

function teach(name) {
  const others = byId("alike").firstElementChild.checked ? othersLike(opened) : [];
  change({ action: "label", ids: [opened.id, ...others], name });
}

function whyEmpty() {
  if (page.trouble) return page.trouble;
  if (filter.kind || filter.from) return "None here.";
  if (page.recording) return "Nothing yet. When the nose notices a smell, it appears here for you to name.";
  return "No events are kept. Start `enose record --events` on the nose, and give `enose web --events` the same folder.";
}

function draw() {
  const top = Math.max(...page.events.map((event) => event.peak));
  fillList(byId("events"), "event", page.events, ({ firstElementChild: row }, event) => {
    const [badge, title, facts, chart] = row.children;
    write(badge, event.kind || "…");
    write(title, titleOf(event));
    const length = event.ongoing ? "going on" : duration(event.duration_s);
    writeAll(facts, `${moment(event.start)} · ${length}`, ` · peak ${strength(event.peak)}`);
    drawEvent(chart, event, top);
    row.style.setProperty("--hue", hue(event.kind));
    row.dataset.state = stateOf(event);
    row.onclick = () => open(event);
  });
  fillList(byId("kinds"), "chip", page.common, ({ firstElementChild: chip }, kind) => {
    const { count, label } = page.kinds[kind];
    write(chip, `${label ? `${kind} · ${label}` : kind} × ${count.toLocaleString("en")}`);
    chip.style.setProperty("--hue", hue(kind));
    chip.setAttribute("aria-pressed", kind === filter.kind);
    chip.onclick = () => choose({ ...filter, skip: 0, kind: kind === filter.kind ? "" : kind });
  });
  byId("last-change").hidden = !page.undo;
  writeAll(byId("last-change"), `Last change: ${page.undo}`);
  byId("period").hidden = !filter.from;
  if (filter.from) write(byId("period"), `${moment(filter.from)} to ${clock(filter.to)} ✕`);
  write(byId("event-count"), page.total ? "alike ones share a letter" : "");
  writeProse(byId("no-events"), page.total ? "" : whyEmpty());
  byId("pager").hidden = page.total <= page.page;
  write(byId("place"), `${page.skip + 1}–${page.skip + page.events.length} of ${page.total.toLocaleString("en")}`);
  byId("newer").disabled = !page.skip;
  byId("older").disabled = page.skip + page.page >= page.total;
  const fresh = page.events.find((event) => event.id === opened?.id);
  if (fresh) showEvent(fresh);
}

async function load() {
  const number = ++requests;
  const answer = await get("events", filter);
  if (number !== requests) return;
  page = answer;
  draw();
}

function choose(wanted) {
  filter = wanted;
  load().catch(() => {}); // the headline reports an outage
}

export const showEventsBetween = (from, seconds) => choose({ from, to: from + seconds });

export async function refreshEvents(view) {
  if (view.events !== page?.stamp) await load();
  if (!page) return;
  odors = view.classes.filter((name) => name !== "air");
  offerOdors(odors);
  const unnamed = view.condition === "detected" || view.condition === "unknown";
  const smelling = unnamed || view.condition === "odor";
  write(byId("name-now"), unnamed ? "Name it" : "Right or wrong?");
  byId("name-now").classList.toggle("primary", unnamed);
  byId("name-now").hidden = !smelling || !page.ongoing || Boolean(page.ongoing.label);
  byId("clean-now").hidden = !smelling;
}

byId("name-now").onclick = () => open(page.ongoing);
byId("period").onclick = () => choose({ kind: filter.kind ?? "" });
byId("newer").onclick = () => choose({ ...filter, skip: page.skip - page.page });
byId("older").onclick = () => choose({ ...filter, skip: page.skip + page.page });
byId("was-air").onclick = () => teach("air");
byId("naming").onsubmit = (submission) => {
  submission.preventDefault();
  teach(byId("odor-name").value);
};
