// Sends the player's wishes to the server, which alone knows the rules, and shows its answers.

import * as draw from "./draw.js";

const $ = id => document.getElementById(id);
const fields = $("setup").elements;
const PAUSE = matchMedia("(prefers-reduced-motion: reduce)").matches ? 50 : 700; // to see the draw
const choices = await (await fetch("/api/choices")).json();
const results = new Map(); // by game number, so that undoing a finished game takes its result back

let setup, view, timer, gameNumber = 0, latest = 0, busy = false, cursor = 4;

async function send(order, action) {
  const request = ++latest, moves = view?.moves ?? [];
  clearTimeout(timer);
  busy = true;
  let answer;
  try {
    const body = JSON.stringify({ ...setup, moves, order, action, tutor: $("tutor").checked });
    const headers = { "Content-Type": "application/json" };
    answer = await (await fetch("/api/game", { method: "POST", headers, body })).json();
  } catch {
    answer = { error: "The server does not answer. Is ptt play --web still running?" };
  }
  if (request !== latest) return;
  busy = false;
  $("error").textContent = answer.error ?? "";
  if (answer.error) return;
  view = answer;
  show(view.moves.length > moves.length);
  if (view.waitsFor === "agent") timer = setTimeout(send, PAUSE, "agent");
}

function show(fresh) {
  const hadFocus = $("board").contains(document.activeElement);
  $("table").classList.toggle("large", view.drawing.nested);
  $("board").style.setProperty("--columns", view.drawing.columns);
  $("board").replaceChildren(...draw.board(view, fresh));
  $("draws").replaceChildren(...draw.draws(view, fresh));
  $("status").textContent = view.status;
  results.set(gameNumber, view.winner);
  const [x, o, ties] = ["x", "o", "tie"].map(who => [...results.values()].filter(winner => winner === who).length);
  $("score").textContent = `x ${view.players.x}: ${x} · o ${view.players.o}: ${o} · ties: ${ties}`;
  $("advice").textContent = view.hint?.text ?? "";
  $("hint").disabled = view.waitsFor !== "human";
  $("undo").disabled = !view.canUndo;
  $("tutor-label").hidden = !view.solved;
  $("review").hidden = !view.review;
  if (view.review) {
    $("totals").replaceChildren(...draw.totals(view.review));
    $("steps").replaceChildren(...draw.steps(view));
  }
  point(view.legal[cursor] ? cursor : Math.max(view.legal.indexOf(true), 0), hadFocus);
}

// The board is one stop for Tab, and the arrows move within it.
function point(action, focus) {
  const cells = $("board").querySelectorAll(".cell");
  cells.forEach((cell, n) => { cell.tabIndex = n === action ? 0 : -1; });
  cursor = action;
  if (focus) cells[action].focus();
}

function play(action) {
  if (!busy && view?.waitsFor === "human") send("move", action);
}

function start(seed = Math.floor(Math.random() * 1e6)) {
  fields.seed.value = seed;
  setup = { ...Object.fromEntries(new FormData($("setup"))), seed: Number(seed) };
  view = undefined;
  gameNumber++;
  send("look");
}

function offer(select, names, usual) {
  const kept = names.includes(select.value) ? select.value : usual;
  select.replaceChildren(...names.map(name => new Option(name, name, false, name === kept)));
}

function offerPlayers(rule = "standard") {
  const game = choices.games[fields.game.value];
  offer(fields.x, game.players, "human");
  offer(fields.o, game.players, game.opponent);
  offer(fields.rule, game.rules, rule);
  fields.rule.disabled = game.rules.length === 1;
}

$("board").onclick = event => {
  const cell = event.target.closest(".cell");
  if (cell) play(cursor = Number(cell.dataset.action));
};
$("board").onkeydown = event => {
  const move = { ArrowUp: [-1, 0], ArrowDown: [1, 0], ArrowLeft: [0, -1], ArrowRight: [0, 1] }[event.key];
  if (!move || !view) return;
  event.preventDefault();
  const places = [...view.marks].map((_, action) => draw.place(view, action));
  const target = places[cursor].map((at, axis) => {
    const extent = places.at(-1)[axis] + 1;
    return (at + move[axis] + extent) % extent;
  });
  point(places.findIndex(([row, column]) => row === target[0] && column === target[1]), true);
};
document.onkeydown = event => {
  if (/^[1-9]$/.test(event.key) && !event.target.matches("select, [name=seed]") && !(event.ctrlKey || event.metaKey || event.altKey)) {
    if (view && event.key <= draw.squares(view)) play(cursor - cursor % draw.squares(view) + Number(event.key) - 1);
  }
};
$("new").onclick = () => start();
$("hint").onclick = () => send("hint");
$("undo").onclick = () => send("undo");
$("tutor").onchange = () => send("look");
$("setup").onsubmit = event => {
  event.preventDefault();
  fields.seed.blur();  // so that digits play cells again
  start(fields.seed.value);
};
$("setup").onchange = event => {
  if (event.target === fields.seed) return;
  offerPlayers();
  results.clear();
  start();
};

offer(fields.game, Object.keys(choices.games), choices.opening.game);
offerPlayers(choices.opening.rule);
fields.first.value = choices.opening.first;
$("tutor").checked = choices.opening.tutor;
start(choices.opening.seed ?? undefined);
