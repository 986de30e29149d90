// Turns the server's view of a game into elements. Text is only ever added as text.

const OUTCOMES = ["good", "neutral", "bad"];

function element(tag, className, ...children) {
  const node = Object.assign(document.createElement(tag), { className });
  node.append(...children.filter(Boolean));
  return node;
}

function shape(className, width, height, path) {
  const [svg, stroke] = ["svg", "path"].map(tag => document.createElementNS("http://www.w3.org/2000/svg", tag));
  svg.setAttribute("class", className);
  svg.setAttribute("viewBox", `0 0 ${width} ${height}`);
  stroke.setAttribute("d", path);
  svg.append(stroke);
  return svg;
}

const mark = player =>
  shape(`mark ${player}`, 100, 100, player === "x" ? "M28 28L72 72M72 28L28 72" : "M25 50a25 25 0 1 0 50 0a25 25 0 1 0-50 0");
const percent = chance => Math.round(100 * chance);

export const squares = view => view.drawing.rows * view.drawing.columns;

// A cell's row and column on the page. Without nesting, every cell is in board 0.
export function place(view, action) {
  const { rows, columns } = view.drawing, board = Math.floor(action / squares(view)), cell = action % squares(view);
  return [rows * Math.floor(board / columns) + Math.floor(cell / columns), columns * (board % columns) + cell % columns];
}

function oddsBar(odds) {
  return element("span", "odds", ...OUTCOMES.map((outcome, n) => {
    const part = element("span", outcome);
    part.style.width = `${100 * odds[n]}%`;
    return part;
  }));
}

function cell(view, action, fresh) {
  const button = element("button", "cell"), owner = view.marks[action], odds = view.odds?.[action];
  const value = view.hint?.values[action], best = view.hint?.best.includes(action) ?? false;
  const words = [view.names[action], owner === "." ? "empty" : owner];
  if (owner !== ".") button.append(mark(owner));
  else button.append(element("span", "number", String(action % squares(view) + 1)));
  if (owner === "." && odds) {
    const percents = odds.map(percent);
    button.append(element("span", "chance", `${percents[0]}%`), oddsBar(odds), element("span", "triple", percents.join(" / ")));
    words.push(...OUTCOMES.map((outcome, n) => `${percents[n]}% ${outcome}`));
  }
  if (best || value !== undefined) {
    const score = value === undefined ? "" : (100 * value).toFixed(1);
    button.append(element("span", "value", `${best ? "★ " : ""}${score}`));
    words.push(`${best ? "best, " : ""}${score && `worth ${score}`}`);
  }
  button.classList.toggle("best", best);
  button.classList.toggle("last", action === view.moves.at(-1));
  button.classList.toggle("fresh", fresh && action === view.moves.at(-1));
  button.dataset.action = action;
  button.ariaLabel = button.title = words.join(", ");
  button.ariaDisabled = String(!view.legal[action] || view.waitsFor !== "human");
  return button;
}

export function board(view, fresh) {
  const cells = [...view.marks].map((_, action) => cell(view, action, fresh));
  const { rows, columns, nested } = view.drawing, size = squares(view);
  const drawn = !nested ? cells : [...view.owners].map((owner, n) => {
    const inPlay = view.legal.slice(size * n, size * (n + 1)).includes(true);
    const cover = owner === "-" ? element("span", "drawn", "drawn") : owner !== "." && mark(owner);
    return element("div", `small ${inPlay ? "in-play" : ""} ${cover ? "closed" : ""}`, ...cells.slice(size * n, size * (n + 1)), cover);
  });
  const centres = view.line.map(square => `${square % columns + 0.5} ${Math.floor(square / columns) + 0.5}`);
  return centres.length ? [...drawn, shape("line", columns, rows, `M${centres.join("L")}`)] : drawn;
}

export function draws(view, fresh) {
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

const points = thousandths => (thousandths / 10).toFixed(1).replace("-", "−");
const signed = thousandths => (thousandths > 0 ? "+" : "") + points(thousandths);

export function totals(review) {
  return Object.entries(review.totals).flatMap(([name, amount], n, all) => [
    element("dt", "", name),
    element("dd", "", n === 0 || n === all.length - 1 ? points(amount) : signed(amount)),
  ]);
}

export function steps(view) {
  return view.review.steps.map((step, n) => element("tr", "",
    element("td", "", view.log[n].text, step.choice && element("small", "", `${view.names[step.best]} was best`)),
    element("td", "", step.choice ? signed(step.choice) : "best"),
    element("td", "", signed(step.dice)),
  ));
}
