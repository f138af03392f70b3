// Names reach the page only as text, through these functions.

export const byId = (id) => document.getElementById(id);

// Writing only a change keeps a selection, and keeps screen readers from repeating it.
export function write(element, text) {
  if (element.textContent !== text) element.textContent = text;
}

// As `write`, for advice in which commands stand between backticks.
export function writeProse(element, text) {
  const parts = text.split(/`([^`]+)`/);
  if (element.textContent === parts.join("")) return;
  const code = (textContent) => Object.assign(document.createElement("code"), { textContent });
  element.replaceChildren(...parts.map((part, index) => (index % 2 ? code(part) : part)));
}

// Write the texts into the first children of `parent`.
export function writeAll(parent, ...texts) {
  texts.forEach((text, index) => write(parent.children[index], text));
}

// Give `list` one copy of the template for each item, and call `fill(row, item)` on each.
export function fillList(list, template, items, fill) {
  while (list.children.length > items.length) list.lastElementChild.remove();
  while (list.children.length < items.length) {
    list.append(byId(template).content.firstElementChild.cloneNode(true));
  }
  items.forEach((item, index) => fill(list.children[index], item, index));
}

export function svg(tag, attributes, text = "") {
  const element = document.createElementNS("http://www.w3.org/2000/svg", tag);
  for (const [key, value] of Object.entries(attributes)) element.setAttribute(key, value);
  element.textContent = text;
  return element;
}
