// How values become heights, and how they read. Nothing here knows of Bokeh or of the page.

const MOST_SHARED_RATIO = 3; // Beyond it, one axis of values would flatten the smaller series.
const BASE_RUNS = 12;
const LANE_MARGIN = 0.14;

export function lowerBound(sorted, wanted) {
  let [low, high] = [0, sorted.length];
  while (low < high) {
    const middle = (low + high) >> 1;
    if (sorted[middle] < wanted) low = middle + 1;
    else high = middle;
  }
  return low;
}

// The first index of a series' points between two places, and the one after the last.
export const indexesIn = (series, [start, end]) => [lowerBound(series.x, start), lowerBound(series.x, Math.floor(end) + 1)];

const quantile = (sorted, share) => sorted[Math.round(share * (sorted.length - 1))] ?? 0;
const sample = (values) => values.filter((_, index) => index % Math.ceil(values.length / 500) === 0);
const median = (values) => quantile(Float64Array.from(values).sort(), 0.5);

const formats = [];
export function number(value, digits = 4) {
  const size = Math.abs(value);
  if (size && (size < 1e-5 || size >= 1e15)) return value.toExponential(digits - 1).replace(/^-/, "−");
  const kept = Math.max(digits, Math.floor(Math.log10(size)) + 1);
  formats[kept] ??= new Intl.NumberFormat("en", { maximumSignificantDigits: kept });
  return formats[kept].format(value + 0).replace("-", "−");
}

export const amount = (series, value, digits) => `${number(value * series.to_handy_unit, digits)} ${series.handy_unit}`.trim();
export const signed = (percent) => `${percent > 0 ? "+" : ""}${number(percent, 3)}%`;

export function chooseScale(wanted, shown) {
  const convert = shown.every((series) => series.to_axis !== null);
  if (wanted === "percent" || wanted === "lanes" || (wanted === "value" && convert)) return wanted;
  if (shown.length === 1) return "value";
  const sizes = shown.filter((series) => series.x.length).map((series) => Math.abs(series.typical) * series.to_axis);
  if (convert && Math.max(...sizes) <= MOST_SHARED_RATIO * Math.min(...sizes)) return "value";
  return shown.some((series) => series.x.length && !series.typical) ? "lanes" : "percent";
}

// Excluded points are left out, unless there are no others.
function counted({ values, reasons }, first, stop) {
  const all = values.slice(first, stop);
  const rest = reasons.size ? all.filter((_, index) => !reasons.has(first + index)) : all;
  return rest.length ? rest : all;
}

// The values that must fit: those that count, and when clipping, only the bulk of them and the levels.
function extent(series, range, clips) {
  const values = counted(series, ...indexesIn(series, range));
  let [low, high] = [Infinity, -Infinity];
  for (const value of values) {
    if (value < low) low = value;
    if (value > high) high = value;
  }
  if (clips && values.length) {
    const sorted = Float64Array.from(sample(values)).sort();
    const room = quantile(sorted, 0.95) - quantile(sorted, 0.05);
    [low, high] = [Math.max(low, quantile(sorted, 0.05) - room / 2), Math.min(high, quantile(sorted, 0.95) + room / 2)];
  }
  for (const [x0, x1, ...ends] of series.levels) {
    if (x1 >= range[0] && x0 <= range[1]) [low, high] = [Math.min(low, ...ends), Math.max(high, ...ends)];
  }
  return [low, high];
}

function padded(low, high) {
  if (low > high) return [0, 1];
  const room = high > low ? 0 : Math.abs(low) / 100 || 1;
  return [low - room, high + room];
}

const mapping = (factor, offset, floor = -Infinity, ceiling = Infinity) => ({ factor, offset, floor, ceiling });
export const heightOf = (map, value) => Math.min(map.ceiling, Math.max(map.floor, value * map.factor + map.offset));

// Returns the axis' two ends, its ticks with their labels, and a mapping for each series.
export function fit(scale, shown, range, clips, niceTicks) {
  const extents = shown.map((series) => extent(series, range, clips));
  return scale === "lanes" ? fitLanes(shown, extents, niceTicks) : fitOverlay(scale, shown, extents, niceTicks);
}

function fitOverlay(scale, shown, extents, niceTicks) {
  const lone = shown.length === 1;
  const maps = shown.map((series) => {
    if (scale === "value") return mapping(lone ? series.to_handy_unit : series.to_axis, 0);
    const factor = 100 / (Math.abs(series.base) || Math.abs(series.values.find(Boolean) ?? 1));
    return mapping(factor, -series.base * factor);
  });
  const [lows, highs] = [0, 1].map((end) => maps.map((map, index) => heightOf(map, extents[index][end])));
  const [low, high] = padded(Math.min(...lows), Math.max(...highs));
  const room = high - low;
  for (const map of maps) Object.assign(map, { floor: low - 0.03 * room, ceiling: high + 0.03 * room });
  const unit = scale === "value" && shown.length ? (lone ? shown[0].handy_unit : shown[0].axis_unit) : "";
  const label = (tick) => (scale === "value" ? `${number(tick, 10)} ${unit}`.trim() : `${tick > 0 ? "+" : ""}${number(tick, 10)}%`);
  const ticks = niceTicks(low - 0.03 * room, high + 0.03 * room, 7).map((tick) => [tick, label(tick)]);
  return { low: low - 0.06 * room, high: high + 0.08 * room, ticks, maps };
}

function fitLanes(shown, extents, niceTicks) {
  const ticks = [];
  const maps = shown.map((series, index) => {
    const [low, high] = padded(...extents[index]);
    const bottom = shown.length - 1 - index + LANE_MARGIN / 2;
    const top = bottom + 1 - 2.5 * LANE_MARGIN;
    const factor = (top - bottom) / (high - low);
    const map = mapping(factor, bottom - low * factor, bottom - 0.03, top + 0.03);
    const nice = niceTicks(low * series.to_handy_unit, high * series.to_handy_unit, 4).map((tick) => tick / series.to_handy_unit);
    const labelled = shown.length > 3 ? new Set([nice[0], nice.at(-1)]) : nice;
    for (const value of nice.length && series.x.length ? labelled : []) ticks.push([heightOf(map, value), amount(series, value, 8)]);
    return map;
  });
  return { low: 0, high: shown.length || 1, ticks, maps };
}

// Adds what the drawing looks up often.
export function prepare(graph) {
  const commitsOf = new Map(graph.branches.map((branch) => [branch.name, branch.x]));
  for (const series of graph.series) {
    const measured = new Uint8Array(graph.commits.ids.length);
    for (const x of series.x) measured[x] = 1;
    series.commits = commitsOf.get(series.branch);
    series.gaps = series.commits.filter((x) => !measured[x]);
    series.reasons = new Map(series.excluded.map(({ index, reason }) => [index, reason]));
    series.base = median(counted(series, 0, BASE_RUNS + series.reasons.size).slice(0, BASE_RUNS));
    series.typical = median(sample(series.values));
    series.axis_unit = graph.series[0].handy_unit;
  }
  return graph;
}
