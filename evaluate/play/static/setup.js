// The set-up form. It is only a draft until a game is started from it, so editing it loses nothing.

import { randomSeed } from "./address.js";
import { $, write } from "./elements.js";

const form = $("setup"), fields = form.elements;
const NAMES = ["game", "rule", "x", "o", "first", "seed"];

let games, inUse, seedWasTyped = false;
let wishes = {}; // what was last chosen in each field, which a game that lacks it must not overwrite

function offer(select, names, ...preferred) {
  const chosen = preferred.find(name => names.includes(name));
  select.replaceChildren(...names.map(name => new Option(name, name, false, name === chosen)));
}

// Each game has its own players and rules. A wish is kept if the chosen game allows it.
function offerForGame() {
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
  wishes = { ...setup };
  offerForGame();
  fields.first.value = setup.first;
  fields.seed.value = setup.seed;
  seedWasTyped = false;
  showWhetherChanged();
}

// A new game's seed is shown only now, so that the form never offers to replay a game that did not open.
export function markInUse(setup) {
  inUse = setup;
  fields.seed.value = setup.seed;
  seedWasTyped = false;
  showWhetherChanged();
}

// `start` is called with the set-up of each game that is asked for.
export function connect(offeredGames, start) {
  function submit(keepSeed) {
    if (!form.reportValidity()) return;
    fields.seed.blur(); // so that digits choose cells again
    start({ ...draft(), seed: keepSeed && fields.seed.value ? Number(fields.seed.value) : randomSeed() });
  }
  games = offeredGames;
  offer(fields.game, Object.keys(games));
  form.oninput = event => {
    wishes[event.target.name] = event.target.value;
    if (event.target === fields.game) offerForGame();
    if (event.target === fields.seed) seedWasTyped = true;
    showWhetherChanged();
  };
  form.onsubmit = event => {
    event.preventDefault();
    submit(true);
  };
  // The second click of a double click would start another game.
  $("start").onclick = event => { if (event.detail > 1) event.preventDefault(); };
  $("new").onclick = event => { if (event.detail < 2) submit(seedWasTyped); };
  form.inert = false;
}
