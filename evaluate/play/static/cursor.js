// How a player asks for a move. A click plays its cell. Digits and arrows only choose a cell, which
// the prompt names, and Enter plays exactly that one and uses the choice up. The page never chooses
// a cell, and a choice lasts only while the board has the focus, so no button gets its Enter.

import * as board from "./board.js";
import { $, write } from "./elements.js";

const ARROWS = { ArrowUp: [-1, 0], ArrowDown: [1, 0], ArrowLeft: [0, -1], ArrowRight: [0, 1] };

let view, play, isBusy = false;
let cursor; // where the arrows start, and whose board the close-up shows
let typed = "", isPointing = false; // the choice: these digits, or else the cell at the cursor

// As in the terminal, a cell within a board takes two digits. The one board in play may be left out.
function typedAction() {
  const isNested = view.drawing.nested;
  const wanted = isNested && typed.length === 1 && view.forcedBoard !== null ? `${view.forcedBoard + 1}${typed}` : typed;
  const digitsOf = action => `${isNested ? board.boardOf(view, action) + 1 : ""}${action % board.squares(view) + 1}`;
  return [...view.legal.keys()].find(action => digitsOf(action) === wanted);
}

const chosen = () => (isPointing ? cursor : typedAction());

function nameOf(action) {
  const name = view.names[action];
  return name[0].toUpperCase() + name.slice(1);
}

// Why this action cannot be played now, or nothing if it can. It is undefined if no cell is chosen.
function obstacle(action) {
  if (view.winner) return "The game is over.";
  if (action === undefined) {
    if (!typed) return "Type a cell's number, or use the arrows.";
    return view.drawing.nested && /^[1-9]$/.test(typed) ? `Board ${typed} needs a cell too.` : `There is no cell ${typed}.`;
  }
  if (view.marks[action] !== ".") return `${nameOf(action)} is taken.`;
  if (view.waitsFor !== "human") return `${nameOf(action)}. Wait for your turn.`;
  if (isBusy) return `${nameOf(action)}. Wait for the server.`;
  if (view.legal[action]) return undefined;
  if (view.forcedBoard !== null) return `${nameOf(action)}. Play in board ${view.forcedBoard + 1}.`;
  return `${nameOf(action)} is not in play.`;
}

function showChoice() {
  const action = chosen(), hasChoice = Boolean(typed) || isPointing;
  cursor = action ?? cursor;
  board.select(view, board.boardOf(view, cursor), action);
  write("prompt", hasChoice ? obstacle(action) ?? `${nameOf(action)}. Enter plays it.` : "");
  $("prompt").classList.remove("refusal");
}

function choose(digits, byArrows = false) {
  typed = digits;
  isPointing = byArrows;
  showChoice();
}

function attempt(action) {
  const refusal = obstacle(action);
  choose("");
  if (!refusal) return play(action);
  write("prompt", refusal);
  $("prompt").classList.add("refusal");
}

function nextCursor() {
  if (isPointing) return cursor;
  const isEstimate = view.hint && !view.solved;
  if (isEstimate) return view.hint.best[0];
  // While an agent replies, the close-up stays where it is and shows how the move turned out.
  if (view.winner || (view.you && view.waitsFor === "agent")) return cursor;
  const nearestFirst = [cursor, ...board.actionsOf(view, board.boardOf(view, cursor)), ...view.legal.keys()];
  return nearestFirst.find(action => view.legal[action]);
}

// To be called after each drawing of the board.
export function follow(newView, isNewGame) {
  view = newView;
  if (isNewGame) {
    cursor = view.moves.at(-1) ?? Math.floor(view.marks.length / 2);
    choose("");
  }
  cursor = nextCursor();
  showChoice();
}

// While the page is busy it can send no move.
export function setBusy(value) {
  isBusy = value;
  if (view) showChoice();
}

// A cell's row and column on the page.
function place(action) {
  const { rows, columns } = view.drawing, small = board.boardOf(view, action), cell = action % board.squares(view);
  return [rows * Math.floor(small / columns) + Math.floor(cell / columns), columns * (small % columns) + cell % columns];
}

function neighbour(action, direction) {
  const places = view.names.map((_, each) => place(each));
  const target = places[action].map((at, axis) => {
    const extent = places.at(-1)[axis] + 1;
    return (at + direction[axis] + extent) % extent;
  });
  return places.findIndex(([row, column]) => row === target[0] && column === target[1]);
}

function onClick(event) {
  const cell = event.target.closest(".cell"), small = event.target.closest(".small");
  // Beside a close-up the cells are too small to read, so a tap on one only shows its board there.
  const isOnMap = event.currentTarget === $("board") && $("close-up").offsetParent !== null && event.detail > 0;
  $("board").focus({ preventScroll: true });
  if (isOnMap && small) {
    cursor = board.actionsOf(view, Number(small.dataset.board))[0];
    choose("");
    $("close-up").scrollIntoView({ block: "nearest" });
  } else if (cell && event.detail < 2) { // the second click of a double click would play the next turn too
    cursor = Number(cell.dataset.action);
    attempt(cursor);
  }
}

// Returns whether the key was meant for the board. A digit is, wherever the focus may be.
function onKey({ key, repeat, target }) {
  if (/^\d$/.test(key)) {
    $("board").focus({ preventScroll: true });
    if (!repeat) choose(typed + key);
  } else if (target !== $("board")) {
    return false;
  } else if (key in ARROWS) {
    if (chosen() !== undefined) cursor = neighbour(cursor, ARROWS[key]); // the first press only shows the cursor
    choose("", true);
  } else if (key === "Enter") {
    attempt(chosen());
  } else if (key === "Backspace") {
    choose(typed.slice(0, -1));
  } else if (key === "Escape") {
    choose("");
  } else {
    return key === " " && Boolean(typed); // as in "5 3", where it must not scroll
  }
  return true;
}

// `playAction` is called with each move that is asked for and can be played.
export function connect(playAction) {
  play = playAction;
  $("board").onclick = $("close-up").onclick = event => { if (view) onClick(event); };
  $("board").onblur = () => { if (typed || isPointing) choose(""); };
  // A cell that took the focus from a press that never became a click would get the next Enter.
  $("board").onmousedown = $("close-up").onmousedown = event => event.preventDefault();
  document.onkeydown = event => {
    if (event.key === "Enter" && event.repeat) return event.preventDefault(); // a held Enter counts once
    const isForOthers = event.target.matches("select, [name=seed]") || event.ctrlKey || event.metaKey || event.altKey;
    if (!view || isForOthers || !onKey(event)) return;
    event.preventDefault();
    if ($("prompt").textContent) $("prompt").scrollIntoView({ block: "nearest" });
  };
}
