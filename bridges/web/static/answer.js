// The headline, the faults and the beliefs: what the nose says now.

import { byId, fillList, write, writeAll, writeProse } from "./elements.js";
import { duration, nameOf, percent, sentence } from "./format.js";

const BARS = 6;

const DETAILS = {
  warming_up: "Waiting for the sensors.",
  untrained: "It is getting to know this air.",
  quiet: "When it notices a smell, you can teach it the name.",
  detected: "It has no name for this yet.",
  unknown: "It matches no odor that the nose knows.",
  fault: "Too few channels work, or no frames are coming.",
};

const ruler = document.createElement("canvas").getContext("2d");

// The style sheet shrinks the headline until this many ems fit, so that no word has to break.
function fitHeadline(element, text) {
  if (element.textContent === text) return;
  ruler.font = `bold 100px ${getComputedStyle(element).fontFamily}`;
  const ems = (words) => ruler.measureText(words).width / 100;
  element.style.setProperty("--ems", Math.max(ems(text) / 1.8, ...text.split(" ").map(ems)));
  write(element, text);
}

export function showAnswer({ condition, kind, headline, detail, note = "", faults = [] }) {
  document.body.dataset.state = condition;
  document.title = `${headline} · ${byId("name").textContent}`;
  fitHeadline(byId("headline"), headline);
  for (const [id, text] of Object.entries({ kind, detail, note })) writeProse(byId(id), text);
  fillList(byId("faults"), "fault", faults, (row, fault) => {
    const [title, fix, cause] = row.children;
    write(title, `${fault.names}: ${fault.reason}`);
    writeProse(fix, `${sentence(fault.fix)}.`);
    writeProse(cause, fault.cause);
  });
}

export function showReading({ reading, condition, faults, lasted_s: lastedS, warmup_left_s: warmupS }) {
  let detail = DETAILS[condition] ?? `${percent(reading.confidence)} confidence`;
  if (condition === "warming_up" && warmupS > 0) detail = `The heaters need ${duration(warmupS)} more.`;
  if (condition === "fault" && !faults.length) detail += " Run `enose doctor` on the nose.";
  if (reading.amount != null) detail += ` · amount ${Number(reading.amount.toPrecision(3))}`;
  let kind = { odor: "Odor", untrained: "Untrained" }[reading.state] ?? "Now";
  if (lastedS !== null) kind += ` · for ${duration(lastedS)}`;
  showAnswer({ condition, kind, headline: nameOf(condition, reading.odor), detail, note: reading.note, faults });
}

// The likeliest classes show, in the model's order, so that bars do not trade places.
export function showBeliefs({ reading: { belief, state, odor }, classes }) {
  const all = belief ? Object.entries(belief) : classes.map((name) => [name, null]);
  const ranked = [...all].sort((a, b) => Math.round(100 * b[1]) - Math.round(100 * a[1]));
  const likeliest = new Set(all.length > BARS + 1 ? ranked.slice(0, BARS) : all);
  const others = all.filter((entry) => !likeliest.has(entry));
  const fill = (row, [name, share]) => {
    writeAll(row, name, percent(share));
    row.title = name;
    row.classList.toggle("named", name === (state === "air" ? "air" : odor));
    row.lastElementChild.firstElementChild.style.width = `${100 * share}%`;
  };
  fillList(byId("beliefs"), "belief", all.filter((entry) => likeliest.has(entry)), fill);
  fillList(byId("other-beliefs"), "belief", others, fill);
  byId("belief-card").hidden = !all.length;
  byId("others").hidden = !others.length;
  writeAll(byId("others"), `${others.length} more`);
}
