// Turns series into the columns that Bokeh draws.
import { heightOf, indexesIn, lowerBound } from "./scales.js";

// What a canvas draws at once, and what it draws smoothly. WebGL would need unsafe-eval.
const MOST_MARKERS = { resting: 6000, moving: 1500 };
const BLOCK = 14; // Sampled points for each pair of extremes.
const MOST_LABELS = 10;
const MOST_JOINED = 400;
const LABEL_WIDTH = 100;

function columns(rows, ...names) {
  return Object.fromEntries(names.map((name, index) => [name, rows.map((row) => row[index])]));
}

// Of too many points, keeps each block's lowest and highest, so that outliers show, and an even sample of the rest.
// Blocks are cut by index, so the same points stay while the graph is panned.
function thinned({ values, reasons }, first, stop, most) {
  const stride = stop - first > most ? Math.ceil((stop - first) / most / (1 - 2 / (BLOCK + 2))) : 1;
  const counts = (index) => !reasons.size || !reasons.has(index);
  const kept = [];
  for (let start = first - (first % (stride * BLOCK)); start < stop; start += stride * BLOCK) {
    const end = Math.min(start + stride * BLOCK, values.length);
    let lowest = start;
    while (lowest < end - 1 && !counts(lowest)) lowest++;
    let highest = lowest;
    for (let index = start; stride > 1 && index < end; index++) {
      if (values[index] < values[lowest] && counts(index)) lowest = index;
      if (values[index] > values[highest] && counts(index)) highest = index;
    }
    for (let index = start; index < end; index += stride) kept.push(index);
    for (const index of [lowest, highest]) if (index % stride) kept.push(index);
  }
  return new Int32Array(kept.filter((index) => index >= first && index < stop && counts(index))).sort();
}

// What a branch inherits is left to its upstream's series when that lies right under it.
const ownFrom = (series, shown, frame) =>
  series.inherited && !frame.hasLanes && shown.some((each) => each.id === series.twin) ? series.x[series.inherited - 1] + 1 : -Infinity;

export function pointColumns(series, map, frame, shown) {
  const [first, stop] = indexesIn(series, [Math.max(frame.range[0], ownFrom(series, shown, frame)), frame.range[1]]);
  const kept = thinned(series, first, stop, MOST_MARKERS[frame.pace] / shown.length);
  const at = (indexes) => ({
    x: new Float64Array(indexes).map((index) => series.x[index]),
    y: new Float64Array(indexes).map((index) => heightOf(map, series.values[index])),
  });
  const split = lowerBound(kept, series.inherited);
  return {
    inherited: at(kept.subarray(0, split)),
    own: at(kept.subarray(split)),
    line: at(stop - first > Math.min(MOST_JOINED, kept.length + series.reasons.size) ? [] : kept),
    count: stop - first,
    isThinned: stop - first > MOST_MARKERS.resting / shown.length,
  };
}

// Where an alert's mark stands: on the first point of the new level.
function alertHeight(series, map, alert) {
  const index = Math.min(lowerBound(series.x, alert.end), series.x.length - 1);
  return heightOf(map, series.values[index]);
}

function runsOf(places, joinedWithin) {
  const runs = [];
  for (const x of places) {
    if (runs.length && x - runs.at(-1)[1] <= joinedWithin) runs.at(-1)[1] = x;
    else runs.push([x, x]);
  }
  return runs;
}

// Labels the alert in focus, then the largest ones that have room. Near the right edge a label goes to the left.
function labelled(marks, frame) {
  const placed = [];
  for (const mark of marks.toSorted((a, b) => b.isFocus - a.isFocus || b.alert.size - a.alert.size)) {
    const flips = (frame.range[1] - mark.alert.end) * frame.xPixels < LABEL_WIDTH;
    const left = mark.alert.end * frame.xPixels - (flips ? LABEL_WIDTH : 0);
    const isNear = (other) => Math.abs(other.left - left) < LABEL_WIDTH && Math.abs(other.y - mark.y) * frame.yPixels < 24;
    if (placed.length < MOST_LABELS && !placed.some(isNear)) placed.push({ ...mark, left, flips });
  }
  return placed;
}

// The layers that all series share. Heights in `gaps` are pixels above the frame's foot.
export function markColumns(shown, maps, frame, colours, focus) {
  const [start, end] = frame.range;
  const [levels, gaps, excluded, marks, forks] = [[], [], [], [], new Map()];
  shown.forEach((series, row) => {
    const [map, from] = [maps[row], ownFrom(series, shown, frame)];
    for (const [x0, x1, y0, y1] of series.levels) {
      if (x1 >= Math.max(start, from) && x0 <= end) levels.push([Math.max(x0, from) - 0.4, x1 + 0.4, heightOf(map, y0), heightOf(map, y1), series.colour]);
    }
    const missing = series.gaps.slice(lowerBound(series.gaps, start - 1), lowerBound(series.gaps, end + 1));
    const half = Math.max(0.3, 0.5 / frame.xPixels);
    const y = (shown.length - row - 0.5) * frame.gapRow + 1;
    for (const [x0, x1] of runsOf(missing, Math.max(1, (frame.pace === "moving" ? 6 : 2) / frame.xPixels))) gaps.push([x0 - half, x1 + half, y, series.colour]);
    for (const index of series.reasons.keys()) excluded.push([series.x[index], heightOf(map, series.values[index])]);
    for (const alert of series.x.length ? series.alerts : []) {
      if (alert.end >= Math.max(start, from) && alert.start <= end) marks.push({ alert, y: alertHeight(series, map, alert), isFocus: alert.id === focus });
    }
    if (series.inherited) forks.set(series.x[series.inherited - 1] + 0.5, `${series.branch} forks from ${series.upstream}`);
  });
  const tone = ({ alert }) => (!alert.stands || ["invalid", "infra"].includes(alert.status) ? colours.muted : alert.is_regression ? colours.worse : colours.better);
  const banded = marks.filter((mark) => mark.isFocus || shown.length === 1);
  const outline = ({ alert }) => (alert.is_regression ? "circle" : "square");
  const ring = marks.length > MOST_LABELS ? 11 : 15;
  return {
    levels: columns(levels, "x0", "x1", "y0", "y1", "colour"),
    gaps: columns(gaps, "x0", "x1", "y", "colour"),
    excluded: columns(excluded, "x", "y"),
    forks: columns([...forks], "x", "text"),
    bands: columns(banded.map((mark) => [mark.alert.start, mark.alert.end, tone(mark), mark.isFocus ? 0.2 : 0.1]), "x0", "x1", "colour", "alpha"),
    alerts: columns(marks.map((mark) => [mark.alert.end, mark.y, tone(mark), mark.isFocus ? 20 : ring, outline(mark)]), "x", "y", "colour", "size", "marker"),
    labels: columns(
      labelled(marks, frame).map((mark) => {
        const text = `${mark.alert.change} ${mark.alert.is_regression ? "worse" : "better"}`;
        return [mark.alert.end, mark.y, text, tone(mark), mark.flips ? "right" : "left", mark.flips ? -12 : 12];
      }),
      "x", "y", "text", "colour", "align", "offset",
    ),
  };
}
