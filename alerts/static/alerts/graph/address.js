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
  const ends = (address().get("zoom") ?? "").split("-").map((id) => graph.commits.ids.indexOf(Number(id)));
  if (ends.length === 2 && !ends.includes(-1)) return [Math.min(...ends) - 0.5, Math.max(...ends) + 0.5];
  return openingRange(graph);
}

// Where a graph opens without a zoom in its address. Null for all that was loaded.
export function openingRange(graph) {
  const { series, alert } = focusedAlert(graph) ?? {};
  if (!alert || graph.days || address().has("commits")) {
    // Without dates, commits from before a series began or after it ended would only squeeze it.
    const ends = graph.series.flatMap((each) => (each.x.length ? [each.x[0], each.x.at(-1)] : []));
    const room = (Math.max(...ends) - Math.min(...ends)) / 100 + 0.5;
    return graph.dated || !ends.length ? null : [Math.min(...ends) - room, Math.max(...ends) + room];
  }
  const [first, last] = [lowerBound(series.x, alert.start) - RUNS_AROUND_ALERT, lowerBound(series.x, alert.end) + RUNS_AROUND_ALERT];
  return [(series.x[Math.max(0, first)] ?? alert.start) - 0.5, Math.max(alert.end, series.x[last] ?? series.x.at(-1) ?? 0) + 0.5];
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
