// The inbox's cursor and selection. A triaged row goes at once, so keys can be pressed faster than the server answers.
"use strict";

const leaving = new Set();
const opened = new Set();
let cursor = { id: null, index: 0 };
let unanswered = 0;

const rows = () => [...document.querySelectorAll("[data-row]:not([hidden])")];
const selected = () => rows().filter((row) => row.querySelector("[name=ids][type=checkbox]")?.checked);

function point(index, takeFocus) {
  const all = rows();
  const row = all[Math.max(0, Math.min(index, all.length - 1))];
  for (const each of document.querySelectorAll("[data-row]")) each.classList.toggle("cursor", each === row);
  cursor = { id: row?.id, index: Math.max(0, all.indexOf(row)) };
  if (row && takeFocus) {
    row.focus({ preventScroll: true });
    row.scrollIntoView({ block: "nearest" });
  }
  scopeKeys();
}

// Keys act on the selection if there is one, and otherwise on the cursor's row.
function scopeKeys() {
  const bulk = document.getElementById("bulk");
  const count = selected().length;
  for (const row of document.querySelectorAll("[data-row]")) row.toggleAttribute("data-key-scope", row.id === cursor.id);
  if (!bulk) return;
  bulk.toggleAttribute("data-key-scope", count > 0);
  bulk.classList.toggle("idle", count === 0);
  bulk.querySelector("output").textContent = `${count} selected`;
  bulk.querySelector("[name=merge_into]").value = selected()[0]?.dataset.row ?? "";
}

function restore() {
  for (const row of rows()) row.hidden = leaving.has(row.id);
  for (const id of opened) document.querySelector(`#${id} details`)?.setAttribute("open", "");
  const index = rows().findIndex((row) => row.id === cursor.id);
  point(index < 0 ? cursor.index : index, document.activeElement === document.body && cursor.id !== null);
}

document.addEventListener("keydown", (event) => {
  if (isTyping(event)) return;
  const step = { j: 1, k: -1 }[event.key];
  if (step) point(cursor.index + step, true);
  if (event.key === "Enter" && event.target.matches("[data-row], body")) rows()[cursor.index]?.querySelector(".open").click();
});

document.addEventListener("focusin", ({ target }) => {
  const row = target.closest("[data-row]");
  if (row) point(rows().indexOf(row), false);
});
document.addEventListener("change", scopeKeys);
document.addEventListener("toggle", ({ target }) => {
  const row = target.matches("details.more") && target.closest("[data-row]");
  if (row) opened[target.open ? "add" : "delete"](row.id);
}, true);

document.addEventListener("submit", ({ target, submitter }) => {
  if (!target.matches("[data-inline]")) return;
  unanswered += 1;
  if (!submitter?.matches("[data-verdict]") || !document.querySelector("[data-untriaged-only]")) return;
  for (const row of target.id === "bulk" ? selected() : [target.closest("[data-row]")]) leaving.add(row.id);
  restore();
  point(cursor.index, true);
});

document.addEventListener("htmx:beforeOnLoad", ({ detail }) => answered(detail));
document.addEventListener("htmx:sendError", ({ detail }) => answered(detail));
function answered({ requestConfig }) {
  if (requestConfig.verb === "post" && --unanswered <= 0) {
    unanswered = 0;
    leaving.clear();
    for (const row of document.querySelectorAll("[data-row]")) row.hidden = false;
  }
}

document.addEventListener("htmx:afterSwap", ({ detail }) => detail.target.id === "page" && restore());
point(0, false);
