import { drawCurve } from "./curve.js";
import { byId, fillList, write } from "./elements.js";
import { duration, quantity, strength } from "./format.js";

const WIDTH = 1000;
const MIN_WINDOW_S = 30;
const MIN_WINDOW_STEPS = 20;
const MIN_RANGE = 0.002; // of a channel's level, so that noise does not look like a response

// A point is [time, condition, values, intensity]. A replay has no period.
function usualStep(points) {
  const steps = points.slice(1).map(([time], index) => time - points[index][0]);
  return Math.max(0.5, steps.sort((a, b) => a - b)[steps.length >> 1] ?? 0);
}

function shading(columns, ...conditions) {
  const during = columns.filter(({ condition, joined }) => joined && conditions.includes(condition));
  return during.map(({ x, before }) => `M${before} 0H${x}V100H${before}Z`).join("");
}

function line(columns, channel) {
  const known = columns.map(({ values }) => values[channel]).filter((value) => value !== null);
  const [low, high] = [Math.min(...known), Math.max(...known)];
  const middle = (low + high) / 2;
  const range = Math.max(high - low, MIN_RANGE * Math.abs(middle)) || 1;
  let drawing = false;
  let path = "";
  for (const { x, values, joined } of columns) {
    const value = values[channel];
    if (value !== null) {
      path += `${drawing && joined ? "L" : "M"}${x} ${(50 - (84 * (value - middle)) / range).toFixed(1)}`;
    }
    drawing = value !== null;
  }
  return path;
}

function drawMeter({ intensity }, columns, windowS) {
  byId("meter").hidden = intensity == null;
  if (intensity == null) return;
  const runs = [[]];
  for (const column of columns) {
    if (!column.joined || column.intensity === null) runs.push([]);
    if (column.intensity !== null) runs.at(-1).push([column.x, column.intensity]);
  }
  runs.at(-1).push([WIDTH, intensity]); // the latest frame stands until the next
  const peak = Math.max(...runs.flat().map(([, value]) => value));
  drawCurve(byId("meter-chart"), runs.filter((run) => run.length), peak);
  write(byId("intensity"), strength(intensity));
  write(byId("meter-span"), `last ${duration(windowS)} · ╌ threshold`);
}

export function drawTraces(view, points) {
  const step = view.period_s ? Math.max(0.5, view.period_s) : usualStep(points);
  const held = view.now - (points[0]?.[0] ?? view.now);
  const windowS = Math.max(MIN_WINDOW_S, MIN_WINDOW_STEPS * step, Math.min(held, view.max_points * step));
  const across = (time) => Math.round(WIDTH * (1 - (view.now - time) / windowS));
  const columns = points
    .filter(([time]) => view.now - time <= windowS)
    .map(([time, condition, values, intensity], index, shown) => {
      const previous = shown[index - 1]?.[0] ?? -Infinity;
      const joined = time - previous < 5 * step;
      return { x: across(time), before: across(previous), joined, condition, values, intensity };
    });
  const shades = [shading(columns, "odor"), shading(columns, "unknown", "detected")];
  const faults = new Map(Object.entries(view.reading.faults));

  drawMeter(view.reading, columns, windowS);
  write(byId("window"), `last ${duration(windowS)}, each on its own scale; smells are shaded`);
  byId("channels").classList.toggle("many", view.channels.length > 32);
  fillList(byId("channels"), "channel", view.channels, (row, name, channel) => {
    const [title, label, chart] = row.children;
    const value = view.values[channel];
    write(title, name);
    write(label, faults.get(name) ?? (value === null ? "–" : quantity(value)));
    row.title = name;
    row.classList.toggle("faulty", faults.has(name));
    [...shades, line(columns, channel)].forEach((d, index) => chart.children[index].setAttribute("d", d));
  });
}
