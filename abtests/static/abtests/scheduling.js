// Draws the back-test's figures in the page's colours. They come as data: the content security policy allows no inline script.
"use strict";

function colour(name) {
  const probe = document.body.appendChild(document.createElement("i"));
  probe.style.color = `var(--${name})`;
  const { color } = getComputedStyle(probe);
  probe.remove();
  return color;
}

function paint(plot) {
  const [ink, muted, line] = ["ink", "muted", "line"].map(colour);
  for (const part of [...plot.left, ...plot.below, ...plot.center]) {
    if (part.type === "Grid") part.grid_line_color = line;
    else if (part.type === "Legend") part.setv({ label_text_color: ink, background_fill_color: null, item_background_fill_color: null });
    else part.setv({ axis_label_text_color: muted, major_label_text_color: muted, axis_line_color: line, major_tick_line_color: line });
  }
}

async function draw(place) {
  const figure = JSON.parse(place.nextElementSibling.textContent); // It is stored as text.
  const { roots } = await Bokeh.embed.embed_item(JSON.parse(figure), place);
  paint(roots[0].model);
  matchMedia("(prefers-color-scheme: dark)").addEventListener("change", () => paint(roots[0].model));
  place.dataset.drawn = "true";
}

Bokeh.set_log_level("warn");
document.querySelectorAll(".plot").forEach(draw);
