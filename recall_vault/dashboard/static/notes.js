// What is true of a note at the moment shown.

import { state } from "./state.js";

export const DAY = 86400;
export const HUES = 8;

export const now = () => Date.now() / 1000;
export const moment = () => state.at ?? now();
export const projectOf = (key) => key.slice(0, key.indexOf("/"));
export const hueOf = (project) => Math.max(0, state.vault.order.indexOf(project)) % HUES;
export const colourOf = (project) => `var(--hue-${hueOf(project)})`;
export const linkTo = (key) => `#/memory/${encodeURIComponent(key.toWellFormed()).replace("%2F", "/")}`;

// "superseded", "expired" or "archived", if the note no longer holds.
export function endingOf(node, at) {
  if (node.ends <= at) return node.ending;
  return node.archived && state.at === null ? "archived" : "";
}

export function retentionOn(curve, at) {
  const [since, halfLife] = curve.findLast(([start]) => start <= at) ?? curve[0];
  return 0.5 ** (Math.max(0, at - since) / DAY / halfLife);
}

export const retentionOf = (node, at) => retentionOn((state.at && state.curves?.[node.key]) || node.curve, at);

export function passes(node) {
  const { project, tag, type } = state;
  return (!project || node.project === project) && (!type || node.type === type) && (!tag || node.tags.includes(tag));
}
