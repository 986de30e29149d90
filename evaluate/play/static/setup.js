// The set-up form. It is only a draft until a game is started from it, so editing it loses nothing.

import { randomSeed } from "./address.js";
import { $, write } from "./elements.js";

const form = $("setup"), fields = form.elements;
const NAMES = ["game", "rule", "x", "o", "first", "seed"];

let games, inUse, seedWasTyped = false;

function offer(select, names, ...wishes) {
  const chosen = wishes.find(wish => names.includes(wish));
  select.replaceChildren(...names.map(name => new Option(name, name, false, name === chosen)));
}

// Each game has its own players and rules. A wish is kept if the chosen game allows it.
function offerForGame(wishes) {
  const game = games[fields.game.value];
  offer(fields.x, game.players, wishes.x, game.opponent);
  offer(fields.o, game.players, wishes.o, game.opponent);
  offer(fields.rule, game.rules, wishes.rule);
  fields.rule.disabled = game.rules.length === 1;
}

const draft = () => Object.fromEntries(NAMES.map(name => [name, fields[name].value]));

function showWhetherChanged() {
  const changed = !inUse || NAMES.some(name => fields[name].value !== String(inUse[name]));
  write("start", changed ? "Start this game" : "Replay this seed");
  $("start").classList.toggle("main", changed);
  $("draft").hidden = !inUse || !changed;
}

export function fill(setup) {
  fields.game.value = setup.game;
  offerForGame(setup);
  fields.first.value = setup.first;
  fields.seed.value = setup.seed;
  seedWasTyped = false;
}

export function markInUse(setup) {
  inUse = setup;
  showWhetherChanged();
}

// `start` is called with the set-up of each game that is asked for.
export function connect(offeredGames, start) {
  function submit(keepSeed) {
    if (!form.reportValidity()) return;
    fields.seed.blur(); // so that digits play cells again
    start({ ...draft(), seed: keepSeed && fields.seed.value ? Number(fields.seed.value) : randomSeed() });
  }
  games = offeredGames;
  offer(fields.game, Object.keys(games));
  form.oninput = event => {
    if (event.target === fields.game) offerForGame(draft());
    if (event.target === fields.seed) seedWasTyped = true;
    showWhetherChanged();
  };
  form.onsubmit = event => {
    event.preventDefault();
    submit(true);
  };
  $("new").onclick = () => submit(seedWasTyped);
  form.inert = false;
}
