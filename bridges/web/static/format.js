const CLOCK = { hour: "2-digit", minute: "2-digit", hourCycle: "h23" };

export const percent = (fraction) => (fraction == null ? "" : `${Math.round(100 * fraction)}%`);

export function duration(seconds) {
  const s = Math.max(0, Math.round(seconds));
  if (s < 100) return `${s} s`;
  const minutes = Math.round(s / 60);
  if (minutes < 100) return `${minutes} min`;
  return minutes < 48 * 60 ? `${(minutes / 60).toFixed(1)} h` : `${Math.round(minutes / 1440)} days`;
}

export const clock = (seconds) => new Date(1000 * seconds).toLocaleTimeString([], CLOCK);

// `seconds` is UNIX time.
export function moment(seconds) {
  const date = new Date(1000 * seconds);
  if (date.toDateString() === new Date().toDateString()) return clock(seconds);
  return date.toLocaleString([], { ...CLOCK, month: "short", day: "numeric" });
}

export function quantity(value) {
  const size = Math.abs(value);
  if (size >= 1e9) return value.toExponential(2);
  if (size >= 1e6) return `${(value / 1e6).toPrecision(4)}M`;
  return size >= 1e4 ? `${(value / 1e3).toPrecision(4)}k` : value.toPrecision(4);
}

export const strength = (intensity) => intensity.toFixed(intensity < 10 ? 1 : 0);

export const sentence = (text) => text.charAt(0).toUpperCase() + text.slice(1);

export const plural = (count, noun) => `${count.toLocaleString("en")} ${noun}${count === 1 ? "" : "s"}`;

const CONDITIONS = {
  warming_up: "Warming up",
  untrained: "Untrained",
  quiet: "Nothing unusual",
  air: "Clean air",
  detected: "Something’s there",
  unknown: "Unknown odor",
  fault: "Fault",
};

export const nameOf = (condition, odor) => odor ?? CONDITIONS[condition] ?? condition;
