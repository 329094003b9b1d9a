// Hands the selected alerts to the dialog that is being opened.
"use strict";

document.addEventListener("click", ({ target }) => {
  const opener = target.closest("form [data-dialog]");
  if (!opener) return;
  document.querySelector(`#${opener.dataset.dialog} [name=ids]`).value = new FormData(opener.form).getAll("ids").join(" ");
});
