// Building elements. Text is only ever appended as text, so a home's name cannot become markup.

export function element(tag, className, ...children) {
  const made = document.createElement(tag);
  if (className) made.className = className;
  made.append(...children.filter((child) => child || child === 0));
  return made;
}

export const figure = (number) => number.toLocaleString("en-US");

export const clamp = (value, lowest, highest) => Math.max(lowest, Math.min(highest, value));
