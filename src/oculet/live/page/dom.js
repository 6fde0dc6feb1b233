// Small helpers for the document. Text is only ever set as text.

export const byId = (id) => document.getElementById(id);

export function make(tag, properties = {}, ...children) {
  const element = Object.assign(document.createElement(tag), properties);
  element.append(...children);
  return element;
}

/** Leaves unchanged text alone, so that screen readers do not repeat it. */
export function setText(element, text) {
  if (element.textContent !== text) element.textContent = text;
}

export function setFigures(list, figures) {
  const item = ([name, value]) => make("div", {}, make("dt", {}, name), make("dd", {}, value));
  list.replaceChildren(...Object.entries(figures).map(item));
}

export function setOptions(select, pairs) {
  const chosen = select.value;
  select.replaceChildren(...pairs.map(([value, label]) => new Option(label, value, false, value === chosen)));
}

export const figure = (value, digits, unit = "") => (value == null ? "–" : value.toFixed(digits) + unit);

export const colour = (name) => getComputedStyle(document.documentElement).getPropertyValue(`--${name}`);

/** A context that draws in CSS pixels, as sharply as the display allows. */
export function sharpContext(canvas) {
  const { width, height } = canvas.getBoundingClientRect();
  canvas.width = Math.round(width * devicePixelRatio);
  canvas.height = Math.round(height * devicePixelRatio);
  const context = canvas.getContext("2d");
  context.scale(devicePixelRatio, devicePixelRatio);
  return { context, width, height };
}

/** A typed number within limits, with a decimal point or comma; otherwise null. */
export function typedNumber(input, low, high) {
  const value = Number(input.value.replace(",", ".").replace(/\s*(["″]|in(ch(es)?)?|cm)\s*$/i, ""));
  return value >= low && value <= high ? value : null;
}

let toastTimer;

export function toast(text, tone = "good") {
  const element = byId("toast");
  element.textContent = text[0].toUpperCase() + text.slice(1);
  element.className = tone;
  element.togglePopover(false);
  element.togglePopover(true);
  clearTimeout(toastTimer);
  toastTimer = setTimeout(() => element.togglePopover(false), tone === "bad" ? 10000 : 2500);
}

/** Handle an event, and show whatever goes wrong. */
export function on(id, type, action) {
  byId(id).addEventListener(type, async (event) => {
    if (type === "submit") event.preventDefault();
    try {
      await action(event);
    } catch (error) {
      toast(error.message, "bad");
    }
  });
}

export const sleep = (seconds) => new Promise((resolve) => setTimeout(resolve, seconds * 1000));
