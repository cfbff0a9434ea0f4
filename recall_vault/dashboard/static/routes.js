// An open memory's URL, `#/memory/project/id`, and the keys that work everywhere.

import { $ } from "./dom.js";
import { set, state } from "./state.js";

export function closeMemory() {
  history.pushState(null, "", location.pathname + location.search);
  set({ openKey: "" });
}

function follow() {
  const [, key = ""] = location.hash.match(/^#\/memory\/(.+)/) ?? [];
  set({ openKey: new URLSearchParams(`key=${key.replaceAll("+", "%2B")}`).get("key") });
}

function onKey(event) {
  if (event.ctrlKey || event.metaKey || event.altKey || event.isComposing) return;
  if (event.key === "/" && event.target !== $("#query")) {
    event.preventDefault();
    if (!$("#query").checkVisibility({ visibilityProperty: true }) && state.openKey) closeMemory();
    $("#query").focus();
    $("#query").select();
  } else if (event.key === "Escape") {
    event.preventDefault();
    if (state.openKey) closeMemory();
    else if (state.query) set({ query: "" });
    else set({ conversationId: "", at: null });
  }
}

export function startRoutes() {
  addEventListener("hashchange", follow);
  addEventListener("keydown", onKey);
  follow();
}
