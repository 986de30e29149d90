// The rules of the game on the board, and the key to what is drawn on it.

import { squares } from "./board.js";
import { digitsPlayAtOnce } from "./cursor.js";
import { $, element, write } from "./elements.js";

function keys(view) {
  const arrows = "Tab reaches the board, the arrows move over it, and Enter plays.";
  if (!digitsPlayAtOnce(view)) return `Type a cell's number, from 1 to ${squares(view)}, and press Enter to play it. ${arrows}`;
  const where = view.drawing.nested ? " of the board with the blue frame" : "";
  return `The keys 1 to ${squares(view)} play the cells${where}. ${arrows}`;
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
