// Intensity has no upper end, so every chart of it is logarithmic. Detection begins near 1.

const MIN_TOP = 4;

export const share = (intensity, peak) =>
  Math.log1p(Math.max(0, intensity)) / Math.log1p(Math.max(MIN_TOP, peak));

// Each run is a list of [x from 0 to 1000, intensity], and is drawn as one line.
export function drawCurve(chart, runs, peak) {
  const y = (intensity) => (99 - 94 * share(intensity, peak)).toFixed(1);
  const lines = runs.map((run) => `M${run.map(([x, intensity]) => `${x} ${y(intensity)}`).join("L")}h0`);
  const areas = lines.map((line, index) => `${line}V100H${runs[index][0][0]}Z`);
  [areas.join(""), `M0 ${y(1)}H1000`, lines.join("")].forEach((d, index) => {
    chart.children[index].setAttribute("d", d);
  });
}
