// The Bokeh figure. It is built here, not in Python: a request would spend longer on Bokeh's models than on its
// data, and callbacks sent from Python need unsafe-eval. Users' text is only ever drawn as plain text.
import { markColumns, pointColumns } from "./layers.js";
import { chooseScale, fit, heightOf, indexesIn } from "./scales.js";

// In step with graph.css. Eight colours and seven markers give each of 56 series a pair of its own.
const MARKERS = ["circle", "square", "triangle", "diamond", "inverted_triangle", "plus", "star"];
const MARKER_SIZES = [1, 0.9, 1.2, 1.35, 1.2, 1.2, 1.45];
const COLOURS = 8;
const NOTE_ROW = 16;
const REACH = 30; // Pixels from which the pointer picks a point.
const REST_AFTER = 200; // Milliseconds.
const FEWEST_COMMITS = 4;

const field = (name) => ({ field: name });
const make = (name, attributes) => new (Bokeh.Models.get(name))(attributes);
const day = new Intl.DateTimeFormat("en-GB", { day: "numeric", month: "short", year: "2-digit", timeZone: "UTC" });

function resolveColours(element, names) {
  const probe = element.appendChild(document.createElement("i"));
  const colours = names.map((name) => ((probe.style.color = `var(--${name})`), [name, getComputedStyle(probe).color]));
  probe.remove();
  return Object.fromEntries(colours);
}

// Bokeh reads $$…$$ in its own label overrides as TeX. What a formatter returns stays text.
function labelsFrom(label) {
  return Object.assign(make("BasicTickFormatter"), { doFormat: (ticks) => ticks.map(label) });
}

export class Chart {
  // `options` holds scale, clips, muted and focus. Change them, then call draw().
  constructor(parent, graph, options, range, onRange) {
    const element = parent.appendChild(document.createElement("div"));
    Object.assign(this, { element, graph, options, onRange, sources: {}, yLabels: new Map() });
    const names = Array.from({ length: COLOURS }, (_, index) => `series-${index}`);
    this.colours = resolveColours(element, ["ink", "muted", "line", "surface", "worse", "better", "caution", "accent", ...names]);
    this.whole = [-0.5, Math.max(1, graph.commits.ids.length) - 0.5].map((end, at) => end + (at ? 1 : -1) * graph.commits.ids.length / 120);
    this.nice = make("BasicTicker");
    this.build(this.bounded(range ?? this.whole));
    this.draw("moving"); // Lightly, as show() draws again once the frame's size is known.
  }

  async show() {
    this.document = new (Bokeh.require("document").Document)();
    this.document.add_root(this.plot);
    [this.view] = (await Bokeh.embed.add_document_standalone(this.document, this.element)).roots;
    if (!this.element.isConnected) return; // Replaced meanwhile.
    const { inner_width, inner_height } = this.plot.properties;
    for (const source of [this.plot.x_range, inner_width, inner_height]) source.change.connect(() => this.drawSoon());
    this.draw();
    // Bokeh paints within these. Its own `view.ready` never settles if one of its timers fires late.
    for (let frame = 0; frame < 3; frame++) await new Promise(requestAnimationFrame);
  }

  remove() {
    cancelAnimationFrame(this.frameRequest);
    clearTimeout(this.restTimer);
    this.element.remove();
    this.view && this.document.clear();
  }

  build([start, end]) {
    const { colours } = this;
    const isTouch = matchMedia("(pointer: coarse)").matches;
    const drag = make(isTouch ? "PanTool" : "BoxZoomTool", { dimensions: "width" });
    drag.overlay?.setv({ fill_color: colours.accent, fill_alpha: 0.12, line_color: colours.accent, line_width: 1 });
    const pinch = isTouch ? make("WheelZoomTool", { dimensions: "width" }) : null;
    this.pixels = make("Range1d");
    this.plot = make("Plot", {
      x_range: make("Range1d", { start, end, bounds: this.whole, min_interval: Math.min(FEWEST_COMMITS, end - start) }),
      y_range: make("Range1d"),
      extra_y_ranges: { pixels: this.pixels },
      toolbar: make("Toolbar", { tools: pinch ? [drag, pinch] : [drag], active_drag: drag, active_scroll: pinch }),
      toolbar_location: null, title: null, context_menu: null, sizing_mode: "stretch_both", lod_threshold: null,
      background_fill_color: null, border_fill_color: null, outline_line_color: null, min_border: 4, min_border_left: 56,
    });
    this.addAxes();
    this.addLayer("bands", "VStrip", { x0: field("x0"), x1: field("x1"), fill_color: field("colour"), fill_alpha: field("alpha"), line_color: field("colour"), line_alpha: field("alpha") });
    this.addLayer("notes", "VSpan", { x: field("x"), line_color: colours.caution, line_dash: [2, 4] });
    this.addLayer("forks", "VSpan", { x: field("x"), line_color: colours.muted, line_dash: [6, 4] });
    this.graph.series.forEach((series, index) => this.addSeries(series, index));
    this.addMarks();
  }

  addAxes() {
    const { colours, graph } = this;
    const look = { axis_line_color: null, major_tick_line_color: null, minor_tick_line_color: null, major_label_text_color: colours.muted, major_label_text_font: "Inter, system-ui, sans-serif", major_label_text_font_size: "11px" };
    const commit = (x) => [graph.commits.names[x].slice(0, 14), graph.commits.times[x] && day.format(1000 * graph.commits.times[x])].filter(Boolean).join("\n");
    [this.xTicker, this.yTicker] = [make("FixedTicker"), make("FixedTicker")];
    this.plot.add_layout(make("LinearAxis", { ...look, ticker: this.xTicker, formatter: labelsFrom(commit), axis_line_color: colours.line, major_tick_line_color: colours.line, major_tick_in: 0 }), "below");
    this.plot.add_layout(make("LinearAxis", { ...look, ticker: this.yTicker, formatter: labelsFrom((y) => this.yLabels.get(y) ?? ""), major_tick_out: 0 }), "left");
    this.plot.add_layout(make("Grid", { dimension: 1, ticker: this.yTicker, grid_line_color: colours.line, grid_line_alpha: 0.7 }));
  }

  addLayer(name, glyph, attributes, y_range_name = "default") {
    const source = (this.sources[name] ??= make("ColumnDataSource"));
    const fields = Object.values(attributes).filter((value) => value?.field);
    source.data = { ...source.data, ...Object.fromEntries(fields.map((value) => [value.field, []])) };
    const renderer = make("GlyphRenderer", { data_source: source, glyph: make(glyph, attributes), y_range_name, selection_glyph: null, nonselection_glyph: null, muted_glyph: null });
    this.plot.renderers = [...this.plot.renderers, renderer];
    return renderer.glyph;
  }

  addSeries(series, index) {
    const colour = (series.colour = this.colours[`series-${index % COLOURS}`]);
    const marker = { x: field("x"), y: field("y"), marker: MARKERS[index % MARKERS.length] };
    series.markerSize = MARKER_SIZES[index % MARKERS.length];
    this.addLayer(`line ${series.id}`, "Line", { x: field("x"), y: field("y"), line_color: colour, line_alpha: 0.22 });
    series.glyphs = [this.addLayer(`own ${series.id}`, "Scatter", { ...marker, fill_color: colour, fill_alpha: 0.7, line_color: null })];
    if (series.inherited) series.glyphs.push(this.addLayer(`inherited ${series.id}`, "Scatter", { ...marker, fill_color: null, line_color: colour, line_alpha: 0.6 }));
  }

  addMarks() {
    const { colours } = this;
    const [x, y, colour] = ["x", "y", "colour"].map(field);
    const segment = { x0: field("x0"), x1: field("x1"), y0: field("y0"), y1: field("y1") };
    const text = { x, y, text: field("text"), text_font: "Inter, system-ui, sans-serif", text_font_size: "11px", text_color: colours.muted, text_baseline: "middle" };
    this.addLayer("levels", "Segment", { ...segment, line_color: colours.surface, line_width: 4, line_alpha: 0.7 });
    this.addLayer("levels", "Segment", { ...segment, line_color: colour, line_width: 2 });
    this.gapGlyph = this.addLayer("gaps", "Segment", { ...segment, y0: y, y1: y, line_color: colour, line_alpha: 0.45 }, "pixels");
    this.addLayer("excluded", "Scatter", { x, y, marker: "x", size: 11, line_color: colours.muted, line_width: 2 });
    this.addLayer("alerts", "Scatter", { x, y, size: field("size"), marker: field("marker"), fill_color: null, line_color: colour, line_width: 2 });
    this.addLayer("labels", "Text", { ...text, text_color: colour, text_font_style: "bold", text_align: field("align"), x_offset: field("offset"), y_offset: -10, padding: [1, 3], border_radius: 3, background_fill_color: colours.surface, background_fill_alpha: 0.85 });
    this.addLayer("notes", "Scatter", { x, y, marker: "square", size: 9, fill_color: colours.caution, line_color: null }, "pixels");
    this.addLayer("forks", "Text", { ...text, y: { field: "y" }, text_align: "right", x_offset: -6 }, "pixels");
    this.addLayer("lanes", "Text", { ...text, x_offset: 4, text_color: colours.ink });
  }

  get range() {
    return [this.plot.x_range.start, this.plot.x_range.end];
  }

  get isZoomed() {
    return this.range[0] > 0 || this.range[1] < this.graph.commits.ids.length - 1;
  }

  // Shifts a range into the history, and keeps its width if it can.
  bounded([start, end]) {
    const width = Math.min(Math.max(end - start, FEWEST_COMMITS), this.whole[1] - this.whole[0]);
    const first = Math.max(this.whole[0], Math.min((start + end - width) / 2, this.whole[1] - width));
    return [first, Math.min(first + width, this.whole[1])];
  }

  setRange(range) {
    const [start, end] = this.bounded(range);
    this.plot.x_range.setv({ start, end });
  }

  zoom(factor, around = (this.range[0] + this.range[1]) / 2) {
    this.setRange(this.range.map((end) => around + (end - around) * factor));
  }

  pan(share) {
    this.setRange(this.range.map((end) => end + share * (this.range[1] - this.range[0])));
  }

  drawSoon() {
    this.frameRequest ??= requestAnimationFrame(() => {
      this.frameRequest = null;
      this.draw(this.restTimer ? "moving" : "resting");
      this.onRange();
      clearTimeout(this.restTimer);
      this.restTimer = setTimeout(() => {
        this.restTimer = null;
        if (this.frame.pace === "moving") this.draw();
      }, REST_AFTER);
    });
  }

  // The frame in pixels. Before the first layout, a guess.
  get box() {
    const box = this.view?.frame.bbox;
    return box?.width ? box : { left: 56, top: 4, width: this.element.clientWidth - 60, height: this.element.clientHeight - 40 };
  }

  draw(pace = "resting") {
    const { graph, options, range, box } = this;
    const shown = (this.shown = graph.series.filter((series) => !options.muted.has(series.id)));
    const niceTicks = (low, high, count) => this.nice.get_ticks_no_defaults(low, high, 0, count).major.filter((tick) => tick >= low && tick <= high);
    this.scale = chooseScale(options.scale, shown);
    const { ticks, maps, ...ends } = fit(this.scale, shown, range, options.clips, niceTicks);
    const gapRow = Math.min(6, 28 / shown.length);
    const [foot, head] = [shown.some((series) => series.gaps.length) ? gapRow * shown.length + 2 : 0, graph.notes.length ? NOTE_ROW : 0];
    const yPixels = (box.height - foot - head) / (ends.high - ends.low);
    const frame = { range, pace, gapRow, yPixels, hasLanes: this.scale === "lanes", xPixels: box.width / (range[1] - range[0]), low: ends.low - foot / yPixels };
    Object.assign(this, { frame, maps, yLabels: new Map(ticks) });
    this.plot.y_range.setv({ start: frame.low, end: ends.high + head / yPixels });
    this.pixels.setv({ start: 0, end: box.height });
    this.yTicker.ticks = ticks.map(([tick]) => tick);
    const margin = 30 / frame.xPixels;
    this.xTicker.ticks = niceTicks(range[0] + margin / 3, range[1] - margin, Math.max(3, box.width / 130)).filter((x) => graph.commits.names[x]);
    for (const series of graph.series) this.drawSeries(series);
    const marks = markColumns(shown, maps, frame, this.colours, options.focus);
    marks.forks.y = marks.forks.x.map(() => box.height - 8);
    marks.notes = { x: graph.notes.map((note) => note.x), y: graph.notes.map(() => box.height - NOTE_ROW / 2) };
    const lanes = this.scale === "lanes" ? shown : [];
    marks.lanes = { x: lanes.map(() => range[0]), y: lanes.map((_, row) => lanes.length - row - 0.13), text: lanes.map((series) => `${series.name} · ${series.place}`) };
    this.gapGlyph.line_width = Math.max(1, gapRow - 1);
    for (const [name, data] of Object.entries(marks)) this.fill(name, data);
  }

  // Each change costs Bokeh a new index, so a layer that stays empty is left alone.
  fill(name, data) {
    const source = this.sources[name];
    if (source && (Object.values(data)[0].length || source.get_length())) source.data = data;
  }

  drawSeries(series) {
    const row = this.shown.indexOf(series);
    const points = row < 0 ? {} : pointColumns(series, this.maps[row], this.frame, this.shown);
    series.isThinned = points.isThinned;
    const crowd = ((points.count ?? 0) * Math.sqrt(this.shown.length)) / this.box.width;
    for (const glyph of series.glyphs) glyph.size = { value: series.markerSize * (crowd > 1.5 ? 4 : crowd > 0.3 ? 5 : 7) };
    for (const layer of ["line", "own", "inherited"]) this.fill(`${layer} ${series.id}`, points[layer] ?? { x: [], y: [] });
  }

  placeAt(left) {
    return this.frame.range[0] + (left - this.box.left) / this.frame.xPixels;
  }

  // A spot is {series, x, index}, where a commit without data has no index. Returns null when it is out of sight.
  pixelsOf({ series, x, index }) {
    const { box, frame } = this;
    const row = this.shown.indexOf(series);
    if (row < 0 || x < frame.range[0] || x > frame.range[1]) return null;
    const above = index === undefined
      ? (this.shown.length - row - 0.5) * frame.gapRow + 1
      : (heightOf(this.maps[row], series.values[index]) - frame.low) * frame.yPixels;
    return [box.left + (x - frame.range[0]) * frame.xPixels, box.top + box.height - above];
  }

  // The nearest spot, among all points and not only the drawn ones. Alerts and notes pull a little.
  spotAt(left, top) {
    const near = [this.placeAt(left - REACH), this.placeAt(left + REACH)];
    let [best, least] = [null, REACH];
    const consider = (spot, pull, pixels = this.pixelsOf(spot)) => {
      const distance = pixels ? Math.hypot(pixels[0] - left, pixels[1] - top) - pull : Infinity;
      if (distance < least) [best, least] = [spot, distance];
    };
    for (const series of this.shown) {
      const [first, stop] = indexesIn(series, near);
      const alerted = new Set(series.alerts.map((alert) => alert.end));
      for (let index = first; index < stop; index++) consider({ series, x: series.x[index], index }, alerted.has(series.x[index]) ? 3 : 0);
      for (const x of series.gaps.slice(...indexesIn({ x: series.gaps }, near))) consider({ series, x }, -10);
      for (const { x } of this.graph.notes) {
        const spot = series.commits.includes(x) && spotOn(series, x);
        const pixels = spot && this.pixelsOf(spot);
        if (pixels) consider(spot, 3, [pixels[0], this.box.top + NOTE_ROW / 2]);
      }
    }
    return best;
  }
}

export function spotOn(series, x) {
  const [first, stop] = indexesIn(series, [x, x]);
  return { series, x, index: first < stop ? first : undefined };
}
