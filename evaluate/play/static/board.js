// Draws the board from the server's view of a game.

import { $, OUTCOMES, element, mark, oddsBar, shape, write } from "./elements.js";

export const squares = view => view.drawing.rows * view.drawing.columns;

// Without nesting, every cell is in board 0.
export const boardOf = (view, action) => Math.floor(action / squares(view));

export const actionsOf = (view, board) => Array.from({ length: squares(view) }, (_, cell) => board * squares(view) + cell);

const isInPlay = (view, board) => actionsOf(view, board).some(action => view.legal[action]);

function cell(view, action, fresh) {
  const button = element("button", "cell"), owner = view.marks[action], odds = view.odds?.[action];
  const value = view.hint?.values[action], best = view.hint?.best.includes(action) ?? false;
  const words = [view.names[action], owner === "." ? "empty" : owner];
  if (owner !== ".") button.append(mark(owner));
  else button.append(element("span", "number", String(action % squares(view) + 1)));
  if (owner === "." && odds) {
    const percents = view.percents[action];
    button.append(element("span", "chance", `${percents[0]}%`), oddsBar(odds), element("span", "triple", percents.join(" / ")));
    words.push(...OUTCOMES.map((outcome, n) => `${percents[n]}% ${outcome}`));
  }
  if (best || value !== undefined) {
    const score = value === undefined ? "" : (100 * value).toFixed(1);
    button.append(element("span", "value", `${best ? "★ " : ""}${score}`));
    words.push(...[best && "best", score && `worth ${score}`].filter(Boolean));
  }
  button.classList.toggle("best", best);
  button.classList.toggle("last", action === view.moves.at(-1));
  button.classList.toggle("fresh", fresh && action === view.moves.at(-1));
  button.dataset.action = action;
  button.tabIndex = -1;
  button.ariaLabel = button.title = words.join(", ");
  button.ariaDisabled = String(!view.legal[action] || view.waitsFor !== "human");
  return button;
}

function smallBoard(view, board, fresh) {
  const owner = view.owners[board];
  const cover = owner === "-" ? element("span", "drawn", "drawn") : owner !== "." && mark(owner);
  const cells = actionsOf(view, board).map(action => cell(view, action, fresh));
  const node = element("div", "small", element("span", "board-name", `Board ${board + 1}`), ...cells, cover);
  node.classList.toggle("in-play", isInPlay(view, board));
  node.classList.toggle("closed", Boolean(cover));
  node.dataset.board = board;
  return node;
}

function winningLine({ line, drawing: { rows, columns } }) {
  const centres = line.map(square => `${square % columns + 0.5} ${Math.floor(square / columns) + 0.5}`);
  const node = shape("line", columns, rows, `M${centres.join("L")}`);
  node.setAttribute("preserveAspectRatio", "none");
  return node;
}

// `fresh` says that the last move has just been made, and is to be animated.
export function draw(view, fresh) {
  const { rows, columns, nested } = view.drawing;
  const drawn = [...view.owners].map((_, square) => (nested ? smallBoard : cell)(view, square, fresh));
  document.body.classList.toggle("nested", nested);
  document.body.classList.toggle("with-odds", Boolean(view.odds));
  document.body.style.setProperty("--rows", rows);
  document.body.style.setProperty("--columns", columns);
  $("board").replaceChildren(...drawn, ...(view.line.length ? [winningLine(view)] : []));
}

function closeUpCaption(view, board) {
  // The list of moves is out of sight on a phone, and a neutral outcome leaves no mark.
  if (view.waitsFor !== "human") return view.log.at(-1)?.text ?? "Tap the map to see a board large.";
  if (view.forcedBoard === board) return "Tap a cell below to play it.";
  if (view.forcedBoard !== null) return `You are only looking. Tap board ${view.forcedBoard + 1} to play.`;
  return isInPlay(view, board) ? "Tap the map, then a cell below." : "This board is closed. Tap an open one.";
}

// Draws this board again in the close-up that small windows show, and marks the chosen action, if any.
export function select(view, board, action) {
  const hasCloseUp = view.drawing.nested && view.odds;
  $("board").querySelectorAll(".small").forEach((node, n) => node.classList.toggle("selected", n === board && !view.winner));
  $("close-up-board").replaceChildren(...(hasCloseUp ? [smallBoard(view, board, false)] : []));
  write("close-up-caption", hasCloseUp ? closeUpCaption(view, board) : "");
  for (const node of document.querySelectorAll(".cell")) node.classList.toggle("chosen", Number(node.dataset.action) === action);
  $("board").ariaActiveDescendantElement = $("board").querySelector(".chosen");
}
