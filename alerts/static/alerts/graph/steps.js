// Where each key takes the selection.
import { spotOn } from "./chart.js";
import { lowerBound } from "./scales.js";

const PAGE = 25;

function pointAt(series, wanted) {
  const index = Math.max(0, Math.min(wanted, series.x.length - 1));
  return series.x.length ? { series, x: series.x[index], index } : null;
}

function byPoints({ series, x, index }, count) {
  return pointAt(series, (index ?? lowerBound(series.x, x) - (count > 0 ? 1 : 0)) + count);
}

function toNext({ series, x }, places, direction) {
  const place = direction > 0 ? places.find((each) => each > x) : places.findLast((each) => each < x);
  return place === undefined ? null : spotOn(series, place);
}

function bySeries({ series, x }, shown, direction) {
  const measured = shown.filter((each) => each.x.length);
  const next = measured.at((measured.indexOf(series) + direction) % measured.length);
  return next && pointAt(next, lowerBound(next.x, x));
}

// Returns undefined for a key that does not move it, and null when there is nowhere to go.
export function step(chart, spot, { key, shiftKey }) {
  const { graph, shown } = chart;
  const alerts = () => spot.series.alerts.map((alert) => alert.end).filter((x) => graph.commits.ids[x]);
  const move = {
    ArrowLeft: () => (shiftKey ? toNext(spot, spot.series.commits, -1) : byPoints(spot, -1)),
    ArrowRight: () => (shiftKey ? toNext(spot, spot.series.commits, 1) : byPoints(spot, 1)),
    ArrowUp: () => bySeries(spot, shown, -1),
    ArrowDown: () => bySeries(spot, shown, 1),
    PageUp: () => byPoints(spot, -PAGE),
    PageDown: () => byPoints(spot, PAGE),
    Home: () => pointAt(spot.series, 0),
    End: () => pointAt(spot.series, Infinity),
    p: () => toNext(spot, alerts(), -1),
    n: () => toNext(spot, alerts(), 1),
  }[key];
  if (!move) return undefined;
  if (spot && shown.includes(spot.series)) return move() ?? null;
  const series = shown.find((each) => each.x.length);
  return series ? pointAt(series, lowerBound(series.x, Math.floor(chart.range[1]) + 1) - 1) : null;
}
