// Draws an A/B test's figures. They come as data, since the content security policy allows no inline script.
"use strict";

async function drawFigures(place) {
  const response = await fetch(place.dataset.url);
  if (!response.ok) throw new Error(`status ${response.status}`);
  const { sections, letters } = await response.json();
  place.replaceChildren();
  place.style.setProperty("--letters", letters); // Of the longest label.
  Bokeh.set_log_level("warn");
  for (const { title, caption, figure } of sections) {
    const card = document.getElementById("figure").content.firstElementChild.cloneNode(true);
    card.querySelector("h2").textContent = title;
    card.querySelector("p").textContent = caption;
    place.append(card);
    await Bokeh.embed.embed_item(figure, card.querySelector(".figure"));
  }
}

const figures = document.getElementById("figures");
drawFigures(figures).catch((error) => {
  figures.textContent = `The figures could not be drawn: ${error.message}.`;
});
