// Requests to the server. They never throw: a failure is an answer with an `error`.

// `refused` is set where the request itself was at fault, so that sending it again cannot help.
async function ask(path, options) {
  try {
    const response = await fetch(path, options), answer = await response.json();
    if (response.ok) return answer;
    return { error: answer.error ?? `the server answered with status ${response.status}`, refused: response.status < 500 };
  } catch {
    return { error: "the server does not answer. Check that ptt play --web is still running" };
  }
}

export const choices = () => ask("/api/choices");

export const game = request =>
  ask("/api/game", { method: "POST", headers: { "Content-Type": "application/json" }, body: JSON.stringify(request) });
