// What went wrong and what is awaited. Both float over the page, so no scrolling can hide them.

import { $, write } from "./elements.js";

// `blocking` says that the game cannot go on without the retry, which must then stay on offer.
export function showError(text, { retry, blocking = false } = {}) {
  $("notice").hidden = false;
  $("error").textContent = `${text[0].toUpperCase()}${text.slice(1)}${/[.?]$/.test(text) ? "" : "."}`;
  $("retry").hidden = !retry;
  $("retry").onclick = () => retry();
  $("dismiss").hidden = blocking;
}

export function clearError() {
  $("notice").hidden = true;
  $("error").textContent = "";
}

export function showPending(text) {
  $("pending").hidden = !text;
  write("pending", text ? `${text}…` : "");
  $("board").ariaBusy = String(Boolean(text));
}

$("dismiss").onclick = clearError;
