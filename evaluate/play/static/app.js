// Runs the game: sends the player's wishes to the server, which alone knows the rules, and has
// its answers shown. Nothing changes until an answer comes, so a failed request loses nothing.

import * as address from "./address.js";
import * as board from "./board.js";
import * as commentary from "./commentary.js";
import * as cursor from "./cursor.js";
import { $, write } from "./elements.js";
import * as help from "./help.js";
import { clearError, showError, showPending } from "./notice.js";
import * as server from "./server.js";
import * as form from "./setup.js";

// Milliseconds before an agent moves. A reply waits only for the animation of the dice.
const WATCHING_DELAY = 900;
const REPLY_DELAY = matchMedia("(prefers-reduced-motion: reduce)").matches ? 50 : 700;
const WAITING_TEXTS = { agent: "The agent is thinking", hint: "Working out a hint" };

let choices;
let game; // its setup, the server's latest view of it, and the earlierWinners of the same pairing
let onBoard; // the same, but kept while Back or Forward fetches another game, which may fail
let pending = null; // the order whose answer is awaited
let stepTarget = null; // the number of moves that Step and Step back have asked for, until it is reached
let paused = false, agentTimer;

// The answer, or nothing if a later request took this one's place.
async function request(body, waitingText = WAITING_TEXTS[body.order] ?? "Waiting for the server") {
  const tutor = $("tutor").checked;
  clearTimeout(agentTimer);
  setPending(body.order, waitingText);
  let answer = await server.game({ ...body, tutor });
  if (answer && !answer.error && !tutor && $("tutor").checked) { // it was switched on while we waited
    const tutored = await server.game({ ...body, moves: answer.moves, order: "look", tutor: true });
    if (!tutored?.error) answer = tutored;
  }
  if (answer) setPending(null);
  return answer;
}

function setPending(order, text) {
  pending = order;
  showPending(text);
  showControls();
}

// One order at a time: a second would be sent with the old moves, and so drop the first.
// Undo may drop an agent's reply, since it would take that back anyway.
const canSend = order => !pending || (order === "undo" && pending === "agent");

async function send(order, { action, moves, byTimer = false } = {}) {
  if (!game || !canSend(order)) return;
  if (!byTimer) clearError();
  const before = game.view;
  const body = { ...game.setup, gridDigest: before.gridDigest, moves: moves ?? before.moves, order, action };
  const answer = await request(body);
  if (!answer) return;
  if (answer.error) {
    const blocking = order === "agent", retry = () => send(order, { action, moves });
    stepTarget = null;
    showError(answer.error, { retry: (blocking || !answer.refused) && retry, blocking });
    if (!blocking) scheduleAgent();
    return;
  }
  game.view = answer;
  if (order === "move") $("left").hidden = true;
  show({ fresh: answer.moves.length > before.moves.length, hintAsked: order === "hint" });
}

function scheduleAgent() {
  clearTimeout(agentTimer);
  if (game?.view.waitsFor !== "agent" || paused || pending) return;
  agentTimer = setTimeout(() => send("agent", { byTimer: true }), game.view.watching ? WATCHING_DELAY : REPLY_DELAY);
}

// Steps add up to a target, so that none is lost while an answer is awaited.
function step(change) {
  stepTarget = Math.max(0, (stepTarget ?? game.view.moves.length) + change);
  setPaused(true);
  stepToTarget();
}

function stepToTarget() {
  if (stepTarget === null || pending) return;
  const { moves, winner } = game.view;
  if (stepTarget < moves.length) send("look", { moves: moves.slice(0, stepTarget) });
  else if (stepTarget > moves.length && !winner) send("agent");
  else stepTarget = null;
}

function show({ fresh = false, hintAsked = false, isNewGame = false, isNewEntry = false }) {
  const isOpponentsTurn = game.view.you && game.view.waitsFor === "agent";
  const withHint = hintAsked || ($("tutor").checked && !isOpponentsTurn);
  const view = withHint ? game.view : { ...game.view, hint: undefined };
  if (isNewGame) help.draw(view);
  board.draw(view, fresh);
  cursor.follow(view, isNewGame);
  commentary.draw(view, fresh, game.earlierWinners);
  showControls();
  address.write(game, $("tutor").checked, isNewEntry);
  scheduleAgent();
  stepToTarget();
}

// A disabled button would lose the keyboard's focus at every request, so these only say that they are.
function showControls() {
  cursor.setBusy(!game || Boolean(pending));
  if (!game) return;
  const { view } = game;
  const usable = {
    hint: view.waitsFor === "human" && !pending,
    undo: view.canUndo && canSend("undo"),
    pause: !view.winner,
    step: !view.winner,
    "step-back": view.moves.length > 0,
  };
  for (const [id, isUsable] of Object.entries(usable)) $(id).ariaDisabled = String(!isUsable);
  $("playing").hidden = view.watching;
  $("watching").hidden = !view.watching;
  write("pause", paused ? "Resume" : "Pause");
  commentary.drawSides(view, paused);
}

function setPaused(value) {
  paused = value;
  if (!paused) stepTarget = null;
  clearError();
  showControls();
  scheduleAgent();
}

// Returns the answer if it is an error, and then the game on the board stays as it is.
async function open({ setup, moves, gridDigest }, earlierWinners, isNewEntry) {
  const view = await request({ ...setup, gridDigest, moves, order: "look" }, "Setting up the game");
  stepTarget = null;
  if (!view || view.error) return view;
  $("left").hidden = !(isNewEntry && game?.view.moves.length && !game.view.winner);
  game = onBoard = { setup, view, earlierWinners };
  paused = view.watching && (paused || moves.length > 0); // a link shows the position that was shared
  form.markInUse(setup);
  show({ isNewGame: true, isNewEntry });
  return undefined;
}

async function start(setup) {
  const isSamePairing = onBoard && ["game", "rule", "x", "o"].every(name => onBoard.setup[name] === setup[name]);
  clearError();
  scrollTo(0, 0); // on a phone, the form is far below the board
  const failure = await open({ setup, moves: [] }, isSamePairing ? [...onBoard.earlierWinners, onBoard.view.winner] : [], true);
  if (!failure) return;
  showError(failure.error, { retry: !failure.refused && (() => start(setup)), blocking: !game });
  scheduleAgent();
}

async function openQuery(query, earlierWinners) {
  const wanted = address.read(query, choices);
  if (wanted.error) return { ...wanted, refused: true };
  $("tutor").checked = wanted.tutor;
  form.fill(wanted.setup);
  return open(wanted, earlierWinners, false);
}

async function followLink(query, earlierWinners = address.earlierWinners()) {
  const retry = () => followLink(query, earlierWinners);
  game = undefined; // a move in it would overwrite the history entry of the game that is wanted
  clearError();
  let failure = await openQuery(query, earlierWinners);
  if (failure?.refused && query) {
    showError(failure.error, { lead: "Here is a new game, because the link cannot be opened", retry });
    failure = await openQuery("", []);
  }
  if (failure) showError(failure.error, { retry, blocking: true });
}

function onClick(id, act) {
  $(id).onclick = () => { if (game && $(id).ariaDisabled !== "true") act(); };
}

async function load() {
  clearError();
  showPending("Waiting for the server");
  choices = await server.choices();
  showPending(null);
  if (choices.error) return showError(choices.error, { retry: load, blocking: true });
  form.connect(choices.games, start);
  onpopstate = () => followLink(location.search);
  return followLink(location.search);
}

cursor.connect(action => send("move", { action }));
onClick("hint", () => send("hint"));
onClick("undo", () => send("undo"));
onClick("pause", () => setPaused(!paused));
onClick("step", () => step(1));
onClick("step-back", () => step(-1));
$("tutor").onchange = () => send("look");
load();
