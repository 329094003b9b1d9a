// Turns series into the columns that Bokeh draws.
import { heightOf, indexesIn, lowerBound } from "./scales.js";

const MOST_MARKERS = 3500; // What a canvas redraws smoothly. WebGL would need unsafe-eval.
const MOST_JOINED = 400;
const LABEL_WIDTH = 62;

function columns(rows, ...names) {
  return Object.fromEntries(names.map((name, index) => [name, rows.map((row) => row[index])]));
}

// Keeps one point in each cell of a grid, which grows until few enough are left. A lone outlier always stays.
function thinned(series, map, frame, most) {
  const [first, stop] = indexesIn(series, frame.range);
  let kept = [];
  for (let index = first; index < stop; index++) if (!series.reasons.has(index)) kept.push(index);
  for (let cell = 2; kept.length > most; cell *= 1.4) {
    const taken = new Set();
    kept = kept.filter((index) => {
      const key = Math.floor((series.x[index] * frame.xPixels) / cell) * 4096
        + Math.floor(((heightOf(map, series.values[index]) - frame.low) * frame.yPixels) / cell);
      return !taken.has(key) && taken.add(key);
    });
  }
  return kept;
}

export function pointColumns(series, map, frame, seriesCount) {
  const kept = thinned(series, map, frame, MOST_MARKERS / seriesCount);
  const at = (indexes) => ({
    x: Float64Array.from(indexes, (index) => series.x[index]),
    y: Float64Array.from(indexes, (index) => heightOf(map, series.values[index])),
  });
  const [first, stop] = indexesIn(series, frame.range);
  const split = lowerBound(kept, series.inherited);
  return {
    inherited: at(kept.slice(0, split)),
    own: at(kept.slice(split)),
    line: at(stop - first > MOST_JOINED ? [] : kept),
    count: stop - first,
  };
}

// Where an alert's mark stands: on the first point of the new level.
export function alertHeight(series, map, alert) {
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

// Labels the alert in focus, then the largest ones that have room.
function labelled(marks, frame) {
  const placed = [];
  for (const mark of marks.toSorted((a, b) => b.isFocus - a.isFocus || b.alert.size - a.alert.size)) {
    const isNear = (other) =>
      Math.abs(other.alert.end - mark.alert.end) * frame.xPixels < LABEL_WIDTH && Math.abs(other.y - mark.y) * frame.yPixels < 24;
    if (placed.length < 24 && !placed.some(isNear)) placed.push(mark);
  }
  return placed;
}

// The layers that all series share. Heights in `gaps` are pixels above the frame's foot.
export function markColumns(shown, maps, frame, colours, focus) {
  const [start, end] = frame.range;
  const [levels, gaps, excluded, marks, forks] = [[], [], [], [], new Map()];
  shown.forEach((series, row) => {
    const map = maps[row];
    for (const [x0, x1, y0, y1] of series.levels) {
      if (x1 >= start && x0 <= end) levels.push([x0 - 0.4, x1 + 0.4, heightOf(map, y0), heightOf(map, y1), series.colour]);
    }
    const missing = series.gaps.slice(lowerBound(series.gaps, start - 1), lowerBound(series.gaps, end + 1));
    const half = Math.max(0.3, 0.5 / frame.xPixels);
    const y = (shown.length - row - 0.5) * frame.gapRow + 1;
    for (const [x0, x1] of runsOf(missing, 3 / frame.xPixels)) gaps.push([x0 - half, x1 + half, y, series.colour]);
    for (const index of series.reasons.keys()) excluded.push([series.x[index], heightOf(map, series.values[index])]);
    for (const alert of series.x.length ? series.alerts : []) {
      if (alert.end >= start && alert.start <= end) marks.push({ alert, y: alertHeight(series, map, alert), isFocus: alert.id === focus });
    }
    if (series.inherited) forks.set(series.x[series.inherited - 1] + 0.5, `← from ${series.upstream}`);
  });
  const tone = ({ alert }) => (!alert.moves_level ? colours.muted : alert.is_regression ? colours.worse : colours.better);
  const banded = marks.filter((mark) => mark.isFocus || shown.length === 1);
  const flips = ({ alert }) => (end - alert.end) * frame.xPixels < LABEL_WIDTH + 10;
  return {
    levels: columns(levels, "x0", "x1", "y0", "y1", "colour"),
    gaps: columns(gaps, "x0", "x1", "y", "colour"),
    excluded: columns(excluded, "x", "y"),
    forks: columns([...forks], "x", "text"),
    bands: columns(banded.map((mark) => [mark.alert.start, mark.alert.end, tone(mark), mark.isFocus ? 0.2 : 0.1]), "x0", "x1", "colour", "alpha"),
    alerts: columns(marks.map((mark) => [mark.alert.end, mark.y, tone(mark), mark.isFocus ? 20 : 15]), "x", "y", "colour", "size"),
    labels: columns(
      labelled(marks, frame).map((mark) => {
        const text = `${mark.alert.is_regression ? "✕" : "✓"} ${mark.alert.change}`;
        return [mark.alert.end, mark.y, text, tone(mark), flips(mark) ? "right" : "left", flips(mark) ? -12 : 12];
      }),
      "x", "y", "text", "colour", "align", "offset",
    ),
  };
}
