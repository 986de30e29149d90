// The rules of the game on the board, and the key to what is drawn on it.

import { squares } from "./board.js";
import { $, element, write } from "./elements.js";

function keys(view) {
  const number = view.drawing.nested
    ? "a board and a cell, such as 5 3, or just the cell if only one board is in play"
    : `a cell's number, from 1 to ${squares(view)}`;
  return `With a keyboard, type ${number}, and press Enter. On the board, the arrows choose a cell too. Escape drops your choice.`;
}

export function draw(view) {
  const applies = { odds: Boolean(view.odds), nested: view.drawing.nested, solved: view.solved, unsolved: !view.solved };
  document.title = view.title;
  write("title", view.title);
  write("goal", view.goal);
  $("rules").replaceChildren(...view.rules.map(paragraph => element("p", "", paragraph)));
  for (const node of document.querySelectorAll("[data-only]")) node.hidden = !applies[node.dataset.only];
  write("keys", keys(view));
}
