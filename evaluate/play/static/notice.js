// What went wrong and what is awaited. Both float over the page, so no scrolling can hide them.

import { $, write } from "./elements.js";

// `blocking` says that the game cannot go on without the retry, which must then stay on offer.
export function showError(cause, { lead = "That did not work", retry, blocking = false }) {
  $("notice").hidden = false;
  $("error").textContent = `${lead}: ${cause}${/[.?]$/.test(cause) ? "" : "."}`;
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

export function showSlow(retry) {
  $("slow").hidden = !retry;
  $("resend").onclick = retry;
}

$("dismiss").onclick = clearError;
