// The address holds the whole view. Commits are named by id, so that a link means the same when more have come.
import { spotOn } from "./chart.js";
import { indexesIn, lowerBound } from "./scales.js";

const RUNS_AROUND_ALERT = 60;

export const address = () => new URLSearchParams(location.search);

// A value is a text, a list, or null to drop the parameter.
export function changed(changes) {
  const query = address();
  for (const [name, value] of Object.entries(changes)) {
    query.delete(name);
    for (const each of [value ?? []].flat()) query.append(name, each);
  }
  return query.size ? `?${query}` : location.pathname;
}

export const remember = (changes) => history.replaceState(null, "", changed(changes));

export function optionsInAddress() {
  const query = address();
  const muted = new Set(query.getAll("mute").map(Number));
  return { scale: query.get("scale"), clips: query.has("clip"), muted, focus: Number(query.get("alert")) };
}

export function focusedAlert(graph) {
  const id = Number(address().get("alert"));
  return graph.series.flatMap((series) => series.alerts.map((alert) => ({ series, alert }))).find(({ alert }) => alert.id === id);
}

export function rangeInAddress(graph) {
  const query = address();
  const ends = (query.get("zoom") ?? "").split("-").map((id) => graph.commits.ids.indexOf(Number(id)));
  if (ends.length === 2 && !ends.includes(-1)) return [Math.min(...ends) - 0.5, Math.max(...ends) + 0.5];
  const { series, alert } = focusedAlert(graph) ?? {};
  if (!alert || query.has("days") || query.has("commits")) return null;
  const [first, last] = [lowerBound(series.x, alert.start) - RUNS_AROUND_ALERT, lowerBound(series.x, alert.end) + RUNS_AROUND_ALERT];
  return [(series.x[first] ?? -Infinity) - 0.5, (series.x[last] ?? Infinity) + 0.5];
}

export function zoomText({ graph, range }) {
  const { ids } = graph.commits;
  return `${ids[Math.max(0, Math.ceil(range[0]))]}-${ids[Math.min(ids.length - 1, Math.floor(range[1]))]}`;
}

export function spotText(graph, { series, x, index }) {
  return [series.id, graph.commits.ids[x], series.runs[index]].filter(Boolean).join("-");
}

export function spotNamed(graph, text) {
  const [seriesId, commitId, run] = (text ?? "").split("-").map(Number);
  const [series, x] = [graph.series.find((each) => each.id === seriesId), graph.commits.ids.indexOf(commitId)];
  if (!series || x < 0) return null;
  const [first, stop] = indexesIn(series, [x, x]);
  const index = series.runs.indexOf(run, first);
  return index >= 0 && index < stop ? { series, x, index } : spotOn(series, x);
}
