// The graph page: keeps the chart, the panel, the table and the address in step.
// A control with data-go changes what the server sends, and one with data-do only how it is shown.
import { address, changed, focusedAlert, openingRange, optionsInAddress, rangeInAddress, remember, spotNamed, spotText, zoomText } from "./address.js";
import { Chart, spotOn } from "./chart.js";
import { amount, prepare } from "./scales.js";
import { step } from "./steps.js";
import { fillEvents, fillTable, tooltip } from "./words.js";

const LANE_HEIGHT = 80;

const byId = (id) => document.getElementById(id);
const all = (selector) => [...document.querySelectorAll(selector)];
// `chart` is unset while the points are loading. Until then the old figure, `painted`, stays in sight.
let chart, painted, selected, tablePage = 0, loads = 0, pause, panelPause, pressedAt;

async function load() {
  const turn = ++loads;
  chart = null;
  if (!byId("graph")) return;
  const response = await fetch(byId("graph").dataset.url).catch(() => null);
  const graph = response?.ok && prepare(await response.json());
  if (turn !== loads) return;
  if (!graph) return complain("The points could not be loaded. Reload the page to try again.");
  await show(graph);
}

async function show(graph) {
  painted?.remove();
  const { series, alert } = focusedAlert(graph) ?? {};
  selected = spotNamed(graph, address().get("point")) ?? (alert && graph.commits.ids[alert.end] ? spotOn(series, alert.end) : null);
  const drawn = (chart = painted = new Chart(byId("canvas"), graph, optionsInAddress(), rangeInAddress(graph), rangeChanged));
  drawn.opening = zoomText(drawn);
  await drawn.show();
  if (drawn !== chart) return drawn === painted || drawn.remove();
  placeCursor();
  showState();
  if (selected && !byId("point").querySelector("[data-shown]")) loadPanel();
  byId("graph").dataset.drawn = Math.round(performance.now());
}

function rangeChanged() {
  if (!chart) return;
  placeCursor();
  byId("tip").hidden = true;
  if (document.activeElement === byId("chart") && selected?.byKey) showTip(selected);
  clearTimeout(pause);
  pause = setTimeout(() => {
    if (!chart) return;
    const zoom = zoomText(chart);
    if (zoom !== chart.opening) remember({ zoom: chart.isZoomed || openingRange(chart.graph) ? zoom : null });
    chart.opening = zoom;
    showState();
  }, 120);
}

function showState() {
  const { graph, options } = chart;
  const hasDays = graph.dated || graph.spans_days;
  const press = (button, isOn) => button.setAttribute("aria-pressed", isOn);
  for (const button of all("[data-go=days]")) press(button, button.value === (graph.days && (hasDays ? graph.days : "all")));
  for (const button of all("[data-go=commits]")) press(button, button.value === address().get("commits"));
  for (const button of all("[data-go=days]:not([value=all])")) button.hidden = !hasDays;
  for (const button of all("[data-go=commits]")) button.hidden = graph.dated;
  for (const button of all("[data-do=scale]")) press(button, button.value === chart.scale);
  for (const button of all("[data-do=mute]")) press(button, !options.muted.has(Number(button.value)));
  byId("scale-value").disabled = chart.shown.length > 1 && chart.shown.some((series) => series.to_axis === null);
  press(byId("clip"), options.clips);
  press(byId("table-switch"), address().has("table"));
  byId("chart").style.minHeight = chart.scale === "lanes" ? `${chart.shown.length * LANE_HEIGHT}px` : "";
  byId("whole").disabled = !chart.isZoomed;
  byId("caption").textContent = caption();
  for (const series of graph.series) {
    const base = chart.scale === "percent" && `0% is ${amount(series, series.base, 3)}`.replaceAll(" ", "\u00a0");
    byId(`remark-${series.id}`).textContent = series.x.length ? base || "" : "No points in this range";
  }
  byId("inherited-key").hidden = !graph.series.some((series) => series.inherited);
  fillEvents(byId("events"), chart, byId("graph").dataset.summaries, select);
  showTable();
}

function caption() {
  const { graph, range } = chart;
  const count = Math.min(graph.commits.ids.length - 1, Math.floor(range[1])) - Math.max(0, Math.ceil(range[0])) + 1;
  const asked = address().get("days") ?? "14";
  const wider = graph.days === "all" ? "the whole history" : `${graph.days} days`;
  return [
    `${count.toLocaleString("en")} commit${count === 1 ? "" : "s"}, oldest first.`,
    graph.widened && (graph.dated || graph.spans_days) && `No points in the last ${asked === "1" ? "day" : `${asked} days`}, so this is ${wider}.`,
    !graph.dated && (graph.spans_days ? "They have no times, so days count from their arrival." : "They have no times."),
    chart.shown.some((series) => series.isThinned) && "Zoom in to draw every point.",
  ].filter(Boolean).join(" ");
}

function showTable() {
  byId("table").hidden = !address().has("table");
  if (byId("table").hidden) return;
  const pages = fillTable(byId("rows"), chart, tablePage, select);
  tablePage = Math.min(tablePage, pages - 1);
  byId("table-page").textContent = `Page ${tablePage + 1} of ${pages}`;
}

function place(element, spot) {
  const pixels = spot && chart.pixelsOf(spot);
  element.hidden = !pixels;
  if (pixels) element.style.translate = `${pixels[0]}px ${pixels[1]}px`;
  return pixels;
}

const placeCursor = () => byId("cursor") && place(byId("cursor"), selected);

function showTip(spot) {
  const [tip, box] = [byId("tip"), byId("tip").firstElementChild];
  const pixels = place(tip, spot);
  if (!pixels) return;
  box.replaceChildren(...tooltip(chart.graph, spot));
  const [left, top] = pixels;
  const fitsRight = left + 16 + box.offsetWidth < byId("chart").clientWidth;
  box.style.left = `${fitsRight ? 16 : Math.max(-left, -16 - box.offsetWidth)}px`;
  box.style.top = `${top > box.offsetHeight + 16 ? -12 - box.offsetHeight : 16}px`;
}

function select(spot, byKey = false) {
  selected = spot && { ...spot, byKey };
  if (spot && !chart.pixelsOf(spot)) chart.setRange(chart.range.map((end) => end + spot.x - (chart.range[0] + chart.range[1]) / 2));
  placeCursor();
  if (byKey) showTip(spot);
  if (spot) byId("spoken").textContent = tooltip(chart.graph, spot).map((line) => line.textContent).filter(Boolean).join(". ");
  // The old panel's buttons must not act on a point that is no longer the selected one.
  const hadFocus = byId("point").contains(document.activeElement);
  byId("point").inert = true;
  for (const control of all("#point [data-key]")) delete control.dataset.key;
  clearTimeout(panelPause);
  // A held key would outrun the server, and the browser's limit on changes of the address.
  panelPause = setTimeout(async () => {
    if (!chart) return;
    remember({ point: spot && spotText(chart.graph, spot) });
    await loadPanel();
    if (hadFocus) byId(spot ? "point" : "chart")?.focus({ preventScroll: true });
  }, byKey ? 90 : 0);
}

async function loadPanel() {
  const [panel, spot] = [byId("point"), selected];
  const response = spot && (await fetch(`${panel.dataset.url}?point=${spotText(chart.graph, spot)}`).catch(() => null));
  if (response?.redirected) return location.reload(); // Signed out meanwhile.
  const html = response?.ok ? await response.text() : "";
  if (spot !== selected) return;
  if (spot && !html) complain("That point could not be loaded.");
  htmx.swap(panel, html, { swapStyle: "innerHTML" });
  panel.inert = false;
}

function go(changes) {
  clearTimeout(pause);
  clearTimeout(panelPause);
  history.pushState(null, "", changed(changes));
  send("GET", location.href);
}

const shownIds = () => all("[data-do=mute]").map((button) => button.value);
const RESET = { zoom: null, point: null, days: null, commits: null };
const DESTINATIONS = {
  days: (days) => ({ ...RESET, days }),
  commits: (commits) => ({ ...RESET, commits }),
  add: (ids) => ({ series: [...new Set([...shownIds(), ...ids.split(",")])].slice(0, byId("finder").dataset.most) }),
  remove(id) {
    const others = (ids) => ids.filter((each) => each !== id);
    const left = others(shownIds());
    const point = address().get("point");
    return { series: left, mute: others(address().getAll("mute")), point: point?.startsWith(`${id}-`) ? null : point, ...(left.length ? {} : { ...RESET, alert: null }) };
  },
};

function restyle(changes) {
  remember(changes);
  chart.options = optionsInAddress();
  chart.draw();
  placeCursor();
  showState();
}

const toggled = (name) => ({ [name]: address().has(name) ? null : "1" });
const ACTIONS = {
  mute(id, { shiftKey }) {
    const muted = address().getAll("mute");
    const others = shownIds().filter((each) => each !== id);
    const alone = others.every((each) => muted.includes(each)) ? [] : others;
    restyle({ mute: shiftKey ? alone : muted.includes(id) ? muted.filter((each) => each !== id) : [...muted, id] });
  },
  scale: (scale) => restyle({ scale }),
  clip: () => restyle(toggled("clip")),
  table: () => restyle(toggled("table")),
  turn: (pages) => ((tablePage = Math.max(0, tablePage + Number(pages))), showTable()),
  zoom: (factor) => chart.zoom(Number(factor), selected && chart.pixelsOf(selected) ? selected.x : undefined),
  pan: (share) => chart.pan(Number(share)),
  whole: () => chart.setRange(chart.whole),
  select: (text) => select(spotNamed(chart.graph, text)),
};

function pointerOnChart(event) {
  if (!chart?.view || !event.target.closest?.("#chart")) return null;
  const { left, top } = byId("chart").getBoundingClientRect();
  return [event.clientX - left, event.clientY - top];
}

document.addEventListener("click", (event) => {
  const control = event.target.closest("[data-go], [data-do]");
  if (control?.dataset.go) go(DESTINATIONS[control.dataset.go](control.value));
  else if (control && chart) ACTIONS[control.dataset.do](control.value, event);
});
document.addEventListener("pointerdown", (event) => (pressedAt = pointerOnChart(event)), true);
document.addEventListener("pointerup", (event) => {
  const at = pointerOnChart(event);
  const spot = at && pressedAt && Math.hypot(at[0] - pressedAt[0], at[1] - pressedAt[1]) < 5 && chart.spotAt(...at);
  if (spot) select(spot), showTip(spot);
}, true);
document.addEventListener("pointermove", (event) => {
  const at = !event.buttons && pointerOnChart(event);
  if (chart && byId("tip")) showTip(at && chart.spotAt(...at));
}, true);
document.addEventListener("dblclick", (event) => pointerOnChart(event) && ACTIONS.whole(), true);
// A plain wheel scrolls the page. A touchpad's pinch arrives as the wheel with Ctrl.
document.addEventListener("wheel", (event) => {
  const at = pointerOnChart(event);
  const sideways = event.shiftKey ? event.deltaX || event.deltaY : Math.abs(event.deltaX) > Math.abs(event.deltaY) && event.deltaX;
  if (!at || !(event.ctrlKey || event.metaKey || sideways)) return;
  event.preventDefault();
  if (sideways) chart.pan(sideways / chart.box.width);
  else chart.zoom(Math.exp(Math.max(-40, Math.min(40, event.deltaY)) / 120), chart.placeAt(at[0]));
}, { passive: false, capture: true });

document.addEventListener("keydown", (event) => {
  if (!chart || !byId("chart") || isTyping(event)) return;
  if (event.key === "Escape") return select(null), showTip(null);
  if (event.key === "Enter" && event.target === byId("chart")) return byId("point").focus();
  const isOurs = event.target === byId("chart") || /^(ArrowLeft|ArrowRight|n|p)$/.test(event.key);
  const spot = isOurs ? step(chart, selected, event) : undefined;
  if (spot === undefined) return;
  event.preventDefault();
  byId("chart").focus();
  if (spot) select(spot, true);
});

// A form's answer replaces the page, all but the canvas, which is redrawn when the new points are here.
document.addEventListener("htmx:afterSwap", ({ target }) => target.id === "page" && load());
addEventListener("popstate", () => location.hash || send("GET", location.href));
matchMedia("(prefers-color-scheme: dark)").addEventListener("change", () => chart && byId("graph") && show(chart.graph));
Bokeh.set_log_level("warn");
load();
