import { byId, fillList, write } from "./elements.js";
import { duration, quantity } from "./format.js";

const WIDTH = 1000;
const MIN_WINDOW_S = 30;
const MIN_RANGE = 0.002; // of a channel's level, so that noise does not look like a response

// A point is [time, state, values].
function usualStep(points) {
  const steps = points.slice(1).map(([time], index) => time - points[index][0]);
  return Math.max(0.5, steps.sort((a, b) => a - b)[steps.length >> 1] ?? 0);
}

function shading(columns, state) {
  const during = columns.filter((column) => column.state === state && column.joined);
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

export function drawTraces(view, points) {
  const step = usualStep(points);
  const held = view.now - (points[0]?.[0] ?? view.now);
  const windowS = Math.max(MIN_WINDOW_S, Math.min(held, view.max_points * step));
  const across = (time) => Math.round(WIDTH * (1 - (view.now - time) / windowS));
  const columns = points
    .filter(([time]) => view.now - time <= windowS)
    .map(([time, state, values], index, shown) => {
      const previous = shown[index - 1]?.[0] ?? -Infinity;
      return { x: across(time), before: across(previous), joined: time - previous < 5 * step, state, values };
    });
  const shades = [shading(columns, "odor"), shading(columns, "unknown")];
  const faults = new Map(Object.entries(view.reading.faults));

  write(byId("window"), `last ${duration(windowS)}, each on its own scale; odors are shaded`);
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
