// Says how the game stands: who is who, whose turn it is, the latest moves and the review.

import { $, OUTCOMES, element, oddsBar, write } from "./elements.js";

const OTHER = { x: "o", o: "x" };

function status(view) {
  if (view.you && view.winner === view.you) return `You win as ${view.you}`;
  if (view.you && view.winner === OTHER[view.you]) return `You lose: ${view.status}`;
  if (!view.you || view.waitsFor !== "human") return view.status;
  if (!view.drawing.nested) return "Your turn";
  return `Your turn in ${view.forcedBoard === null ? "any open board" : `board ${view.forcedBoard + 1}`}`;
}

function sides({ you, watching, players, winner }, paused) {
  const side = player => element("b", player, player);
  if (you) return ["You are ", side(you), `, and ${players[OTHER[you]]} is `, side(OTHER[you]), "."];
  if (!watching) return ["Two people play, one as ", side("x"), " and one as ", side("o"), "."];
  return [paused && !winner ? "Paused: " : "You are watching: ", side("x"), ` is ${players.x}, and `, side("o"), ` is ${players.o}.`];
}

function latestMoves(view, fresh) {
  return view.log.map((move, n) => {
    const odds = view.odds?.[view.moves[n]], bar = odds && oddsBar(odds);
    if (bar) {
      const drawn = OUTCOMES.indexOf(move.outcome), needle = element("span", "needle");
      needle.style.left = `${100 * odds.slice(0, drawn).reduce((sum, chance) => sum + chance, odds[drawn] / 2)}%`;
      bar.append(needle);
    }
    return element("div", `draw ${fresh && n === view.log.length - 1 ? "fresh" : ""}`, bar, move.text);
  }).slice(-2);
}

function tally({ you }, winners) {
  const count = who => winners.filter(winner => winner === who).length;
  if (you) return `You have won ${count(you)}, lost ${count(OTHER[you])} and tied ${count("tie")}.`;
  return `Wins for x: ${count("x")}. Wins for o: ${count("o")}. Ties: ${count("tie")}.`;
}

const points = thousandths => (thousandths / 10).toFixed(1).replace("-", "−");
const signed = thousandths => (thousandths > 0 ? "+" : "") + points(thousandths);

function drawReview(view) {
  const { totals, steps } = view.yourReview;
  const rows = Object.entries(totals).filter(([name]) => view.odds || name !== "the dice");
  write("review-title", view.odds ? "Skill or luck?" : "Where was it decided?");
  write("review-side", view.you ? "your" : "x's");
  $("totals").replaceChildren(...rows.flatMap(([name, amount], n) => [
    element("dt", "", name === `${view.you}'s choices` ? "your choices" : name),
    element("dd", "", n === 0 || n === rows.length - 1 ? points(amount) : signed(amount)),
  ]));
  $("steps").replaceChildren(...steps.map((step, n) => element("tr", "",
    element("td", "", view.log[n].text, step.choice && element("small", "", `${view.names[step.best]} was best`)),
    element("td", "", step.choice ? signed(step.choice) : "best"),
    view.odds && element("td", "", signed(step.dice)),
  )));
}

export const drawSides = (view, paused) => $("sides").replaceChildren(...sides(view, paused));

export function draw(view, fresh, earlierWinners) {
  write("status", status(view));
  write("advice", view.hint?.text ?? "");
  write("score", tally(view, [...earlierWinners, view.winner]));
  $("draws").replaceChildren(...latestMoves(view, fresh));
  $("review").hidden = !view.yourReview;
  if (view.yourReview) drawReview(view);
}
