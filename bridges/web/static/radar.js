import { byId, svg, write } from "./elements.js";

const RADIUS = 112;
const HUB = 12;
const MAX_LABELS = 24;
const SPARSE_LABELS = 12;

// Polymers move by under 1% and metal oxides by 200%, so the radius is logarithmic.
function radius(change) {
  const share = Math.log1p(Math.abs(change) / 0.0005) / Math.log1p(2 / 0.0005);
  return HUB + (RADIUS - HUB) * Math.min(1, share);
}

function place(index, count, r) {
  const angle = (2 * Math.PI * index) / count;
  return [r * Math.sin(angle), -r * Math.cos(angle)];
}

for (const change of [0.001, 0.01, 0.1, 1]) {
  byId("rings").append(svg("circle", { r: radius(change) }));
  byId("ring-labels").append(svg("text", { x: 3, y: -radius(change) - 2 }, `${100 * change}%`));
}

function spoke(name, index, count) {
  const [x2, y2] = place(index, count, RADIUS);
  const [x, y] = place(index, count, RADIUS + 7);
  const anchor = Math.abs(x) < 1 ? "middle" : x > 0 ? "start" : "end";
  const letters = [...name];
  const room = count > 12 && count <= MAX_LABELS && Math.abs(x) < 60 ? 5 : 9;
  // The end of a name tells it from its neighbours more often than its start does.
  const label = letters.length > room ? `…${letters.slice(1 - room).join("")}` : name;
  const drop = anchor === "middle" ? Math.sign(y) * 8 : y / 30;
  return [svg("line", { x2, y2 }), svg("text", { x, y: y + 3 + drop, "text-anchor": anchor }, label)];
}

export function drawRadar({ pattern, against }) {
  const count = pattern.length;
  const every = count > MAX_LABELS ? Math.ceil(count / SPARSE_LABELS) : 1;
  const labelled = (index) => index % every === 0 && index + every <= count;
  byId("spokes").replaceChildren(
    ...pattern.flatMap(([name], index) => (labelled(index) ? spoke(name, index, count) : [])),
  );
  const corners = [];
  const dots = [];
  pattern.forEach(([name, change], index) => {
    if (change === null) return;
    const [cx, cy] = place(index, count, radius(change));
    const dot = svg("circle", { cx, cy, r: count > 48 ? 1.7 : 3, class: change < 0 ? "lower" : "higher" });
    dot.append(svg("title", {}, `${name}: ${Number((100 * change).toPrecision(3))}%`));
    corners.push(`${cx},${cy}`);
    dots.push(dot);
  });
  byId("shape").setAttribute("points", corners.join(" "));
  byId("dots").replaceChildren(...dots);
  write(byId("against"), against === "air" ? "change from clean air" : "change from the recent average");
}
