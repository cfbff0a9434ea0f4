// Numbers, times and one-line texts, for people.

import { el } from "./dom.js";

const DAYS = new Intl.DateTimeFormat(undefined, { dateStyle: "medium" });
const SHORT_DAYS = new Intl.DateTimeFormat(undefined, { month: "short", day: "numeric" });
const TIMES = new Intl.DateTimeFormat(undefined, { timeStyle: "short" });

export const seconds = (iso) => Date.parse(iso) / 1000;
export const day = (at) => DAYS.format(at * 1000);
export const shortDay = (at) => SHORT_DAYS.format(at * 1000);
export const time = (at) => TIMES.format(at * 1000);
export const percent = (share) => `${Math.round(100 * share)}%`;
export const counted = (count, one, many = `${one}s`) => `${count.toLocaleString()} ${count === 1 ? one : many}`;
export const capitalised = (text) => text[0].toUpperCase() + text.slice(1);

export function localDate(at) {
  const date = new Date(at * 1000);
  return new Date(date - date.getTimezoneOffset() * 60000).toISOString().slice(0, 10);
}

const unmarked = (text) =>
  text.replace(/\*\*(\S[^*]*)\*\*/g, "$1").replace(/\[\[(?:[^[\]|]*\|)?([^[\]]*)\]\]/g, "$1");

export const plain = (text) => unmarked(text).replaceAll("`", "");

export const inline = (text) =>
  text
    .replace(/^```.*$/gm, "")
    .split(/`([^`\n]+)`/)
    .map((part, at) => (at % 2 ? el("code", {}, part) : unmarked(part)));
