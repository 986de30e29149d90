// The game in the page's address, so that a reload, Back and a shared link all bring it back.
// Each game has one entry in the browser's history, which every move rewrites.

export const randomSeed = () => Math.floor(Math.random() * 1e6);

// The game that a query string describes, or an `error`. The server's choices fill in what it
// leaves out. Names and moves are left for the server to check, since it knows the rules.
export function read(query, { games, opening }) {
  const given = Object.fromEntries(new URLSearchParams(query));
  const game = given.game ?? opening.game;
  if (!Object.hasOwn(games, game)) return { error: `this server does not offer the game “${game.slice(0, 60)}”` };
  if (given.seed !== undefined && !/^\d{1,16}$/.test(given.seed)) return { error: "its seed is not a whole number of up to 16 digits" };
  if (given.moves && !/^\d{1,4}(-\d{1,4})*$/.test(given.moves)) return { error: "its moves are not numbers joined by hyphens" };
  if (given.moves && given.seed === undefined) return { error: "it has moves but no seed" };
  return {
    setup: {
      game,
      rule: given.rule ?? (game === opening.game ? opening.rule : games[game].rules[0]),
      x: given.x ?? "human",
      o: given.o ?? games[game].opponent,
      first: given.first ?? opening.first,
      seed: Number(given.seed ?? opening.seed ?? randomSeed()),
    },
    tutor: given.tutor === undefined ? opening.tutor : given.tutor === "on",
    gridDigest: given.odds,
    moves: given.moves ? given.moves.split("-").map(Number) : [],
  };
}

// The results of earlier games travel with the history entry, since they are no part of a link.
export const earlierWinners = () => history.state?.earlierWinners ?? [];

export function write({ setup, view, earlierWinners }, tutor, isNewEntry) {
  const query = new URLSearchParams({ ...setup, tutor: tutor ? "on" : "off" });
  if (view.odds) query.set("odds", view.gridDigest);
  if (view.moves.length) query.set("moves", view.moves.join("-"));
  history[isNewEntry ? "pushState" : "replaceState"]({ earlierWinners }, "", `?${query}`);
}
