// Writing to the document. All text from the daemon goes in as text, never as markup.

export const element = (id) => document.getElementById(id);

// Unchanged text is left alone, or a screen reader would say it again.
export function write(target, text) {
  const node = typeof target === "string" ? element(target) : target;
  if (node.textContent !== text) node.textContent = text;
}

// Fills a description list from rows of a term and its value.
export function list(id, rows) {
  const parent = element(id);
  while (parent.children.length > 2 * rows.length) parent.lastChild.remove();
  rows.flat().forEach((text, index) => {
    write(parent.children[index] ?? parent.appendChild(document.createElement(index % 2 ? "dd" : "dt")), text);
  });
}
