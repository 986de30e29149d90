// The selected cell, and the clicks, taps and keys that move it or play it.

import * as board from "./board.js";
import { $, write } from "./elements.js";

const ARROWS = { ArrowUp: [-1, 0], ArrowDown: [1, 0], ArrowLeft: [0, -1], ArrowRight: [0, 1] };

const TYPING_PAUSE = 1500; // milliseconds after which a digit begins a new number

let view, cursor, typed = "", typingTimer;

// With more than nine cells, "1" may be the start of "12", so a digit cannot play at once.
export const digitsPlayAtOnce = view => board.squares(view) <= 9;

// The board is one stop for Tab, and the arrows move within it.
function point(action, focus) {
  const cells = $("board").querySelectorAll(".cell");
  cells.forEach((cell, n) => { cell.tabIndex = n === action ? 0 : -1; });
  cursor = action;
  board.select(view, board.boardOf(view, action));
  if (focus) cells[action].focus();
}

function nextCursor() {
  if (typed) return cursor;
  const isEstimate = view.hint && !view.solved;
  if (isEstimate) return view.hint.best[0];
  // While an agent replies, the close-up stays where it is and shows how the move turned out.
  if (view.winner || (view.you && view.waitsFor === "agent")) return cursor;
  const nearestFirst = [cursor, ...board.actionsOf(view, board.boardOf(view, cursor)), ...view.legal.keys()];
  return nearestFirst.find(action => view.legal[action]);
}

// To be called after each drawing of the board, which replaces the cell that had the focus.
export function follow(newView, { isNewGame, focus }) {
  view = newView;
  if (isNewGame) {
    setTyped("");
    cursor = view.moves.at(-1) ?? Math.floor(view.marks.length / 2);
  }
  point(nextCursor(), focus);
}

// A cell's row and column on the page.
function place(action) {
  const { rows, columns } = view.drawing, small = board.boardOf(view, action), cell = action % board.squares(view);
  return [rows * Math.floor(small / columns) + Math.floor(cell / columns), columns * (small % columns) + cell % columns];
}

function step(direction) {
  const places = view.names.map((_, action) => place(action));
  const target = places[cursor].map((at, axis) => {
    const extent = places.at(-1)[axis] + 1;
    return (at + direction[axis] + extent) % extent;
  });
  point(places.findIndex(([row, column]) => row === target[0] && column === target[1]), true);
}

function setTyped(number) {
  typed = number;
  write("typed", number && `Cell ${number}. Enter plays it.`);
  clearTimeout(typingTimer);
  if (number) typingTimer = setTimeout(() => setTyped(""), TYPING_PAUSE);
}

function typeDigit(digit, play) {
  const actions = board.actionsOf(view, board.boardOf(view, cursor));
  const number = [typed + digit, digit].find(text => Number(text) - 1 in actions);
  if (!number) return;
  const action = actions[number - 1];
  if (digitsPlayAtOnce(view)) return play(cursor = action);
  point(action, true);
  setTyped(number);
}

// `play` is called with each action that is picked.
export function connect(play) {
  // The second click of a double click would play the next turn too, as would a key that is held.
  function click(cell, event) {
    setTyped("");
    if (event.detail < 2) play(cursor = Number(cell.dataset.action));
  }
  $("board").onclick = event => {
    const cell = event.target.closest(".cell"), small = event.target.closest(".small");
    // Beside a close-up the cells are too small to read, so a tap only selects. Enter still plays.
    const onlySelects = $("close-up").offsetParent !== null && event.detail > 0;
    if (cell && !onlySelects) return click(cell, event);
    if (!small) return;
    point(board.actionsOf(view, Number(small.dataset.board))[0], false);
    if (onlySelects) $("close-up").scrollIntoView({ block: "nearest" });
  };
  $("close-up").onclick = event => {
    const cell = event.target.closest(".cell");
    if (cell) click(cell, event);
  };
  $("board").onkeydown = event => {
    if (!(event.key in ARROWS) || event.altKey || event.metaKey) return; // with those, Back and Forward
    event.preventDefault();
    setTyped("");
    step(ARROWS[event.key]);
  };
  document.onkeydown = event => {
    const isForOthers = event.target.matches("select, [name=seed]") || event.ctrlKey || event.metaKey || event.altKey;
    if (event.repeat && event.key === "Enter" && event.target.matches(".cell")) event.preventDefault();
    if (view && /^\d$/.test(event.key) && !event.repeat && !isForOthers) typeDigit(event.key, play);
  };
}
