// Sends forms without leaving the page. Every form also works with this file absent.
//   data-inline   a POST whose answer replaces the page's content
//   data-filter   a GET that is sent as it is edited, and is kept in the URL
//   data-confirm  a question that must be answered first
//   data-copy     a button that copies the text of the element with this id
//   data-key      the key that presses a control
"use strict";

// One lasting element sends them all, in order, so that none is lost when its form is replaced meanwhile.
function send(verb, url, values) {
  htmx.ajax(verb, url, { source: "#requests", values });
}

function filter(form) {
  const query = new URLSearchParams([...new FormData(form)].filter(([, value]) => value)).toString();
  history.replaceState(null, "", query ? `?${query}` : location.pathname);
  send("GET", location.href);
}

function complain(text) {
  const toast = Object.assign(document.createElement("div"), { className: "toast error", textContent: text });
  document.querySelector(".toasts").append(toast);
}

document.addEventListener("submit", (event) => {
  const form = event.target;
  if (form.dataset.confirm && !confirm(form.dataset.confirm)) return event.preventDefault();
  if (form.matches("[data-inline]")) {
    const url = event.submitter?.getAttribute("formaction") ?? form.getAttribute("action");
    send("POST", url, new FormData(form, event.submitter));
  } else if (form.matches("[data-filter]")) {
    filter(form);
  } else {
    return;
  }
  event.preventDefault();
});

let typingPause;
document.addEventListener("input", ({ target }) => {
  if (target.form?.matches("[data-filter]")) {
    clearTimeout(typingPause);
    typingPause = setTimeout(() => filter(document.getElementById(target.form.id)), target.type === "search" ? 200 : 0);
  } else if (target.matches("[data-submit]")) {
    target.form.requestSubmit();
  } else if (target.matches("[data-check-all]")) {
    for (const box of target.form.elements) if (box.name === "ids") box.checked = target.checked;
  }
});

// What is being typed survives a swap.
let typed;
document.addEventListener("htmx:beforeSwap", (event) => {
  const field = document.activeElement;
  typed = field.matches("input[type=search]") ? [field.id, field.value, field.selectionStart] : null;
  if (new URL(event.detail.xhr.responseURL).pathname.startsWith("/accounts/")) {
    event.preventDefault();
    location.reload();
  }
});
document.addEventListener("htmx:afterSwap", () => {
  const field = typed && document.getElementById(typed[0]);
  if (field) {
    field.value = typed[1];
    field.focus();
    field.setSelectionRange(typed[2], typed[2]);
  }
});
document.addEventListener("htmx:sendError", () => complain("Sheriff cannot be reached, so that was not saved."));
document.addEventListener("htmx:responseError", ({ detail }) => complain(`That failed with status ${detail.xhr.status}.`));

// A fault names its field as the API does, and people know the field by its label.
htmx.onLoad((part) => {
  for (const fault of part.querySelectorAll("[role=alert], .toast.error > span")) {
    const name = fault.textContent.match(/^([a-z_]+): /)?.[1];
    const fields = [...document.querySelectorAll(`form[method=post] [name="${name}"]`)];
    const label = fields.find((field) => field.labels?.length)?.labels[0];
    if (label?.htmlFor) fault.textContent = label.textContent.trim() + fault.textContent.slice(name.length);
  }
  // On a phone the tabs scroll sideways.
  for (const tab of part.querySelectorAll("nav [aria-current]")) {
    const [own, all] = [tab, tab.parentElement].map((each) => each.getBoundingClientRect());
    if (own.right > all.right) tab.parentElement.scrollLeft += own.left - all.left - (all.width - own.width) / 2;
  }
});

function isTyping(event) {
  const inField = event.target.matches("textarea, select, input:not([type=checkbox])");
  return inField || event.ctrlKey || event.metaKey || event.altKey || document.querySelector("dialog[open]");
}

// A page with rows narrows the search by marking an element as data-key-scope.
document.addEventListener("keydown", (event) => {
  if (event.key === "Escape" && event.target.matches("input, textarea, select")) event.target.blur();
  if (isTyping(event) || event.key.length > 1) return;
  const selector = `[data-key="${CSS.escape(event.key)}"]`;
  const scoped = [...document.querySelectorAll(`[data-key-scope] ${selector}`)];
  const control = scoped[0] ?? [...document.querySelectorAll(selector)].find((each) => !each.closest("[data-row]"));
  if (!control) return;
  event.preventDefault();
  if (control.matches("textarea, input:not([type=checkbox])")) control.focus();
  else control.click();
});

document.addEventListener("click", ({ target }) => {
  const opener = target.closest("[data-dialog]");
  if (opener) document.getElementById(opener.dataset.dialog).showModal();
  if (target.dataset.copy) {
    const source = document.getElementById(target.dataset.copy);
    getSelection().selectAllChildren(source); // Without HTTPS there is no clipboard, and Ctrl-C does it.
    navigator.clipboard?.writeText(source.textContent).then(() => (target.textContent = "Copied"));
  }
});
