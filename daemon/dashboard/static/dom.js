// Everything on the page is built here, from text nodes, so that no name or note can become markup.

export function el(spec, ...parts) {
  const [tag, ...classes] = spec.split(".");
  const node = document.createElement(tag || "div");
  node.classList.add(...classes.filter(Boolean));
  const isProperties = parts[0]?.constructor === Object;
  if (isProperties) Object.assign(node, parts.shift());
  return fill(node, ...parts);
}

export function fill(node, ...children) {
  node.replaceChildren(...children.flat(Infinity).filter((it) => it || it === 0));
  return node;
}

export function table(headings, rows) {
  const line = (tag, cells) => el("tr", cells.map((cell) => el(tag, cell)));
  return el("table", el("thead", line("th", headings)), el("tbody", rows.map((row) => line("td", row))));
}

export const card = (title, ...body) => el("section.card", el(".row", el("h2", title)), body);

export const button = (text, onclick, kind = "") => el(`button.${kind}`, { onclick }, text);

export const figures = (pairs) =>
  el("dl", pairs.map(([title, text]) => el("div", el("dt", title), el("dd", text))));

export function choose(label, options, chosen, onchange) {
  const items = options.map(([value, text]) => el("option", { value, selected: value === chosen }, text));
  const select = el("select", { ariaLabel: label, onchange: () => onchange?.(select.value) }, items);
  return select;
}

// Calls `draw` with the node's width whenever that changes.
export function responsive(node, draw) {
  let drawn = 0;
  new ResizeObserver(() => {
    const width = node.clientWidth;
    if (width && width !== drawn) requestAnimationFrame(() => draw((drawn = width)));
  }).observe(node);
  return node;
}

// Whether `values` differ from the last ones for this node. Redrawing needlessly would swallow clicks.
export function changed(node, ...values) {
  const before = node.shownValues;
  node.shownValues = JSON.stringify(values);
  return node.shownValues !== before;
}
