// Keeps the state true to the server: at the start, after a choice, and whenever the vault changes.

import { get, hasToken, listen, oneAtATime } from "./api.js";
import { $ } from "./dom.js";
import { passes, projectOf } from "./notes.js";
import { on, set, state } from "./state.js";

const loadGraph = oneAtATime(async () => {
  const { project, tag, type } = state;
  const reply = await get("graph", { project, tag, type, since: state.vault?.version });
  $("#problem").hidden = !reply.error;
  $("#problem").textContent = reply.error ?? "";
  if (reply.status === 401 && !state.vault) document.body.dataset.phase = "locked";
  if (reply.error) return;
  const { nodes: changed, removed, ...vault } = reply;
  const isSame = removed?.length === 0 && changed.length === 0;
  const nodes = isSame ? state.nodes : new Map(removed ? state.nodes : []);
  for (const key of removed ?? []) nodes.delete(key);
  for (const node of changed) nodes.set(node.key, Object.assign(node, { project: projectOf(node.key) }));
  // A project keeps its colour while the page is open.
  vault.order = [...new Set([...(state.vault?.order ?? []), ...Object.keys(vault.projects)])];
  document.body.dataset.phase = vault.total ? "ready" : "empty";
  set({ vault, nodes, curves: state.at ? state.curves : null });
  loadConversations();
  if (state.at) loadCurves();
});

const loadConversations = oneAtATime(async () => {
  const { results } = await get("conversations");
  if (results) set({ conversations: results });
});

const loadCurves = oneAtATime(async () => {
  const curves = await get("curves");
  if (!curves.error) set({ curves });
});

const loadSearch = oneAtATime(async () => {
  const { query, project, tag, type, everything, at } = state;
  const asked = { q: query, project, tag, type, all: everything, at: at && new Date(at * 1000).toISOString() };
  const found = query ? await get("search", asked) : null;
  set({ found: state.query ? found : null });
});

const loadConversation = oneAtATime(async () => {
  const id = state.conversationId;
  const conversation = id ? await get("conversation", { id }) : null;
  if (id === state.conversationId) set({ conversation });
});

const loadMemory = oneAtATime(async () => {
  const key = state.openKey;
  const memory = key ? await get("memory", { key }) : null;
  if (key === state.openKey && JSON.stringify(memory) !== JSON.stringify(state.memory)) set({ memory });
});

function loadAll() {
  for (const load of [loadGraph, loadMemory, loadSearch, loadConversation]) load();
}

function showConnection(isLive) {
  $("#live").textContent = isLive ? "Live" : "Offline";
  $("#live").classList.toggle("on", isLive);
  if (!isLive) loadGraph(); // its failure says why
}

export function startLoading() {
  if (!hasToken) {
    document.body.dataset.phase = "locked";
    $("#live").hidden = true;
    return;
  }
  on("nodes project tag type at", () => {
    const until = state.at ?? Infinity;
    set({ shown: [...state.nodes.values()].filter((node) => node.created <= until && passes(node)) });
  });
  on("project tag type", () => state.vault?.partial && loadGraph());
  on("at", () => state.at && !state.curves && loadCurves());
  on("query project tag type everything at", loadSearch);
  on("conversationId", loadConversation);
  on("openKey", loadMemory);
  loadGraph();
  listen(loadAll, showConnection);
}
