// The inbox's cursor and selection. A triaged row goes at once, so keys can be pressed faster than the server answers.
"use strict";

const leaving = new Set();
const opened = new Set();
let cursor = { id: null, index: 0 };
let unanswered = 0;
let replaced = { shown: [], selected: [] }; // The ids of the rows before the latest answer.

const boxOf = (row) => row.querySelector(":scope > header [name=ids][type=checkbox]");
const rows = () => [...document.querySelectorAll("[data-row]:not([hidden])")];
const selected = () => rows().filter((row) => boxOf(row)?.checked);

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
  const allPages = bulk.querySelector("[name=matching]");
  if (allPages && count < rows().length) allPages.checked = false;
  for (const button of bulk.querySelectorAll("button")) {
    button.disabled = count === 0 || (button.matches("[data-page-only]") && Boolean(allPages?.checked));
  }
  bulk.querySelector("output").textContent = `${allPages?.checked ? allPages.dataset.count : count} selected`;
  bulk.querySelector("[name=merge_into]").value = selected()[0]?.dataset.row ?? "";
}

function restore() {
  for (const row of rows()) row.hidden = leaving.has(row.id);
  for (const id of opened) document.querySelector(`#${id} details`)?.setAttribute("open", "");
  const index = rows().findIndex((row) => row.id === cursor.id);
  point(index < 0 ? cursor.index : index, document.activeElement === document.body && cursor.id !== null);
}

// The dialog opens at once and outlasts the server's answers, so that no letter of a note is taken for a verdict.
function writeNote(event) {
  const dialog = document.getElementById("note");
  const ids = (selected().length ? selected() : rows().slice(cursor.index, cursor.index + 1)).map((row) => row.dataset.row);
  if (!dialog || !ids.length) return;
  event.preventDefault();
  dialog.querySelector("[name=ids]").value = ids.join(" ");
  dialog.querySelector("output").textContent = ids.length > 1 ? `${ids.length} summaries` : `#${ids[0]}`;
  dialog.showModal();
}

document.addEventListener("keydown", (event) => event.key === "c" && !isTyping(event) && writeNote(event), true);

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
  if (target.matches("[data-filter]")) return point(0, true);
  if (!target.matches("[data-inline]")) return;
  unanswered += 1;
  const judged = target.id === "bulk" ? selected() : [target.closest("[data-row]")];
  if (target.id === "bulk" || target.closest("#note")) {
    target.reset();
    target.closest("dialog")?.close();
    point(cursor.index, true);
  }
  if (!submitter?.matches("[data-verdict]") || !document.querySelector("[data-untriaged-only]")) return;
  for (const row of judged) leaving.add(row.id);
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

document.addEventListener("htmx:beforeSwap", () => {
  replaced = { shown: [...document.querySelectorAll("[data-row]")].map((row) => row.id), selected: selected().map((row) => row.id) };
});
document.addEventListener("htmx:afterSwap", ({ detail }) => {
  if (detail.target.id !== "page") return;
  for (const row of rows()) if (replaced.selected.includes(row.id)) boxOf(row).checked = true;
  restore();
  const returned = detail.requestConfig.path.endsWith("/undo/") ? rows().findIndex((row) => !replaced.shown.includes(row.id)) : -1;
  if (returned >= 0) point(returned, true);
});

// Back from a graph or a summary, the cursor is where it was.
document.addEventListener("click", ({ target }) => target.closest("[data-row] a") && history.replaceState({ cursor }, ""));
if (history.state?.cursor) {
  cursor = history.state.cursor;
  restore();
} else {
  point(0, false);
}
