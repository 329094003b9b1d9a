// The graph in words: the tooltip, the table, and the list of alerts and notes. Text goes in as text, never as markup.
import { spotOn } from "./chart.js";
import { amount, indexesIn, signed } from "./scales.js";

const ROWS_PER_PAGE = 50;
const MOST_EVENTS = 200;
const moment = new Intl.DateTimeFormat("en-GB", { dateStyle: "medium", timeStyle: "short", timeZone: "UTC" });

function tag(name, className, ...children) {
  const element = Object.assign(document.createElement(name), { className });
  element.append(...children.filter(Boolean));
  return element;
}

const timeOf = (graph, x) => (graph.commits.times[x] ? `${moment.format(1000 * graph.commits.times[x])} UTC` : "");
const alertText = (alert) => `${alert.is_regression ? "Regression" : "Improvement"} ${alert.change}, ${alert.levels} (${alert.status})`;

function marker(graph, series) {
  const index = graph.series.indexOf(series);
  return tag("i", `marker colour-${index % 8} shape-${index % 7}`);
}

function sincePrevious({ series, index }) {
  const previous = series.values[index - 1];
  return previous ? signed((100 * (series.values[index] - previous)) / Math.abs(previous)) : "";
}

function remarks(graph, { series, x, index }) {
  return [
    ...series.alerts.filter((alert) => alert.end === x).map(alertText),
    index < series.inherited && `Inherited from ${series.upstream}, before the fork`,
    series.reasons.has(index) && `Excluded: ${series.reasons.get(index)}`,
    ...graph.notes.filter((note) => note.x === x).map((note) => `Note: ${note.text}`),
  ].filter(Boolean);
}

export function tooltip(graph, spot) {
  const { series, x, index } = spot;
  const change = index !== undefined && sincePrevious(spot);
  return [
    tag("div", "", marker(graph, series), ` ${series.name} `, tag("span", "muted", series.place)),
    tag("div", "", tag("b", "", index === undefined ? "No data" : amount(series, series.values[index], 5)), change && tag("span", "muted", ` ${change} on the previous run`)),
    tag("div", "muted", tag("span", "hash", graph.commits.names[x]), ` ${timeOf(graph, x)}`),
    tag("div", "", graph.commits.subjects[x]),
    ...remarks(graph, spot).map((text) => tag("div", "remark", text)),
  ];
}

function chooser(graph, spot, choose) {
  const button = tag("button", "link hash", graph.commits.names[spot.x]);
  button.addEventListener("click", () => choose(spot));
  return button;
}

// One page of the points in sight, newest first. Returns the number of pages.
export function fillTable(body, chart, page, choose) {
  const { graph } = chart;
  const spots = chart.shown.flatMap((series) => {
    const [first, stop] = indexesIn(series, chart.range);
    return series.x.slice(first, stop).map((x, at) => ({ series, x, index: first + at }));
  });
  const pages = Math.max(1, Math.ceil(spots.length / ROWS_PER_PAGE));
  const first = Math.min(page, pages - 1) * ROWS_PER_PAGE;
  const rows = spots.sort((a, b) => b.x - a.x).slice(first, first + ROWS_PER_PAGE).map((spot) =>
    tag("tr", "",
      tag("td", "", chooser(graph, spot, choose)),
      tag("td", "muted time", timeOf(graph, spot.x)),
      tag("td", "", marker(graph, spot.series), ` ${spot.series.name} `, tag("span", "muted small", spot.series.place)),
      tag("td", "number", amount(spot.series, spot.series.values[spot.index], 6)),
      tag("td", "number muted", sincePrevious(spot)),
      tag("td", "", remarks(graph, spot).join(" · ")),
    ));
  body.replaceChildren(...rows);
  return pages;
}

export function fillEvents(list, chart, summariesUrl, choose) {
  const { graph, range } = chart;
  const marks = chart.shown.flatMap((series) => series.alerts.map((alert) => [alert.id, { series, x: alert.end, alert }]));
  const alerts = new Map(marks.reverse()).values(); // Once each, though a branch shows its upstream's too.
  const notes = graph.notes.map((note) => ({ series: chart.shown.find((each) => each.commits.includes(note.x)), x: note.x, note }));
  const events = [...alerts, ...notes].filter(({ series, x }) => series && x >= range[0] && x <= range[1] && graph.commits.ids[x]);
  const rows = events.sort((a, b) => b.x - a.x).slice(0, MOST_EVENTS).map(({ series, x, alert, note }) => {
    const said = note
      ? [tag("span", "chip caution", "Note"), tag("span", "prose", note.text), tag("span", "muted small", note.author)]
      : [
        tag("span", `chip ${alert.is_regression ? "worse" : "better"}`, `${alert.is_regression ? "Worse" : "Better"} ${alert.change}`),
        chart.graph.series.length > 1 && tag("span", "", marker(graph, series), ` ${series.name}`),
        tag("span", "muted", alert.levels),
        Object.assign(tag("a", "end", `#${alert.summary} ${alert.status}`), { href: `${summariesUrl}${alert.summary}/` }),
      ];
    return tag("li", "line", chooser(graph, spotOn(series, x), choose), ...said);
  });
  const rest = events.length - rows.length;
  if (rest || !rows.length) rows.push(tag("li", "muted", rest ? `Zoom in to see ${rest} more.` : "None in this range."));
  list.replaceChildren(...rows);
}
