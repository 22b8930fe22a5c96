// DOM and number helpers. Text is only ever appended as text, so a home's name cannot become markup.

export function element(tag, className, ...children) {
  const node = document.createElement(tag);
  if (className) node.className = className;
  node.append(...children.filter((child) => child || child === 0));
  return node;
}

export const formatCount = (number) => number.toLocaleString("en-US");

export const clamp = (value, lowest, highest) => Math.max(lowest, Math.min(highest, value));
