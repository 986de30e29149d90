// Requests to the server, one at a time. They never throw: a failure is an answer with an `error`.

import { showSlow } from "./notice.js";

const PATIENCE = 10_000; // milliseconds
const NO_ANSWER = { error: "the server does not answer. Check that ptt play --web is still running" };

let latest;

// `refused` is set where the request itself was at fault, so that sending it again cannot help.
async function fetchAnswer(path, options) {
  const response = await fetch(path, options), answer = await response.json();
  if (response.ok) return answer;
  return { error: answer.error ?? `the server answered with status ${response.status}`, refused: response.status < 500 };
}

// The answer, or nothing if a later request took this one's place.
// A server that hangs looks like one that thinks, so trying again sends a copy and leaves the
// original waiting. The first answer counts. The server keeps no games, so a copy plays nothing twice.
function ask(path, options) {
  latest?.abort();
  const copies = latest = new AbortController(), { signal } = copies;
  let unanswered = 0, timer;
  return new Promise(resolve => {
    async function sendCopy() {
      showSlow(null);
      timer = setTimeout(() => showSlow(sendCopy), PATIENCE);
      unanswered++;
      // With the cache, a browser would hold a copy back until the original is answered.
      const answer = await fetchAnswer(path, { ...options, signal, cache: "no-store" }).catch(() => null);
      if (--unanswered && !answer) return;
      resolve(answer ?? NO_ANSWER);
      copies.abort();
    }
    signal.onabort = () => {
      clearTimeout(timer);
      showSlow(null);
      resolve(undefined);
    };
    sendCopy();
  });
}

export const choices = () => ask("/api/choices");

export const game = request =>
  ask("/api/game", { method: "POST", headers: { "Content-Type": "application/json" }, body: JSON.stringify(request) });
