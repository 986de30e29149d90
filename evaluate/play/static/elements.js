// The small pieces that the page is built from. Text is only ever added as text.

export const OUTCOMES = ["good", "neutral", "bad"];

export const $ = id => document.getElementById(id);

export function element(tag, className, ...children) {
  const node = Object.assign(document.createElement(tag), { className });
  node.append(...children.filter(Boolean));
  return node;
}

export function shape(className, width, height, path) {
  const [svg, stroke] = ["svg", "path"].map(tag => document.createElementNS("http://www.w3.org/2000/svg", tag));
  svg.setAttribute("class", className);
  svg.setAttribute("viewBox", `0 0 ${width} ${height}`);
  stroke.setAttribute("d", path);
  svg.append(stroke);
  return svg;
}

const STROKES = { x: "M28 28L72 72M72 28L28 72", o: "M25 50a25 25 0 1 0 50 0a25 25 0 1 0-50 0" };

export const mark = player => shape(`mark ${player}`, 100, 100, STROKES[player]);

export function oddsBar(odds) {
  return element("span", "odds", ...OUTCOMES.map((outcome, n) => {
    const part = element("span", outcome);
    part.style.width = `${100 * odds[n]}%`;
    return part;
  }));
}

// Screen readers announce a live region whenever it is written to, even with the same words.
export function write(id, text) {
  if ($(id).textContent !== text) $(id).textContent = text;
}
