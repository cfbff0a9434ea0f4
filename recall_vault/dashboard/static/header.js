// The search box, the filters, and the choice between map and list on a phone.

import { $, setOptions } from "./dom.js";
import { focusFirstRow } from "./side.js";
import { on, set, state } from "./state.js";

const TYPING_PAUSE_MS = 120;

function showView(name) {
  document.body.dataset.view = name;
  for (const button of $("#views").children) button.ariaPressed = button.dataset.view === name;
}

function drawFilters() {
  for (const [field, counts] of [["project", state.vault.projects], ["tag", state.vault.tags]]) {
    const names = [...new Set([...Object.keys(counts), state[field]])].filter(Boolean).sort();
    setOptions($(`#${field}`), [["", `All ${field}s`], ...names.map((name) => [name, name])], state[field]);
  }
  $("#type").classList.toggle("chosen", Boolean(state.type));
  $("#demo").hidden = !state.vault.demo;
  $("#where").textContent = state.vault.vault;
}

export function startHeader() {
  const box = $("#query");
  let pause;
  box.addEventListener("input", () => {
    clearTimeout(pause);
    pause = setTimeout(() => set({ query: box.value.trim() }), TYPING_PAUSE_MS);
  });
  box.addEventListener("keydown", (event) => {
    if (event.isComposing || !["ArrowDown", "Enter"].includes(event.key)) return;
    event.preventDefault();
    focusFirstRow();
  });
  for (const field of ["project", "tag", "type"]) {
    $(`#${field}`).addEventListener("change", (event) => set({ [field]: event.target.value }));
  }
  for (const button of $("#views").children) button.addEventListener("click", () => showView(button.dataset.view));
  on("vault project tag type", drawFilters);
  on("query", () => {
    if (box.value.trim() !== state.query) box.value = state.query;
    if (state.query) showView("list");
  });
  on("conversationId", () => state.conversationId && showView("list"));
}
