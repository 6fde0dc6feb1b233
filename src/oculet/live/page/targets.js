// Showing targets, and telling Python when each was on the screen.

import { byId, sleep } from "./dom.js";
import { link } from "./link.js";
import { place, showScene } from "./stage.js";

const READY_S = 2;
const DWELL_S = 1.4;
const MOVING_S = 18;
// A slow camera gets longer, up to a point.
const MIN_FRAMES = 10;
const MAX_DWELL_S = 8;

// As fractions of the screen, in an order that keeps the jumps short.
const [NEAR, FAR] = [0.07, 0.93];
const CENTRE = [0.5, 0.5];
const CORNERS = [[NEAR, NEAR], [FAR, NEAR], [FAR, FAR], [NEAR, FAR]];
const RING = [[NEAR, 0.5], [NEAR, NEAR], [0.5, NEAR], [FAR, NEAR], [FAR, 0.5], [FAR, FAR], [0.5, FAR], [NEAR, FAR]];
export const PATTERNS = {
  1: [CENTRE],
  5: [CENTRE, ...CORNERS],
  9: [CENTRE, ...RING],
  13: [CENTRE, ...RING, [0.28, 0.72], [0.28, 0.28], [0.72, 0.28], [0.72, 0.72]],
  validation: [[0.18, 0.8], [0.18, 0.2], [0.5, 0.17], [0.82, 0.2], [0.82, 0.8], [0.5, 0.83]],
};

const target = byId("target");

export function instruct(title = "", text = "") {
  byId("instruction").querySelector("h2").textContent = title;
  byId("instruction").querySelector("p").textContent = text;
}

export async function getReady(size, signal, title) {
  showScene("targets");
  instruct(title, "Keep your head as you will while working. Esc stops.");
  place(target, size.width_px / 2, size.height_px / 2);
  await Promise.all([link.syncClock(), sleep(READY_S)]);
  signal.throwIfAborted();
  instruct();
}

export async function showDots(size, signal, fractions, perpendicular = false) {
  for (const [x, y] of fractions) {
    const shownMs = await nextPaint(signal);
    const told = show(x * size.width_px, y * size.height_px, shownMs, perpendicular);
    target.animate({ scale: [1.5, 0.55] }, { duration: DWELL_S * 700, easing: "ease-out", fill: "forwards" });
    await Promise.all([told, dwell(link.timeS(shownMs), signal)]);
  }
}

/** A Lissajous figure that starts from rest at the centre, and stays slow enough to follow smoothly. */
export async function showMoving(size, signal) {
  const startMs = await nextPaint(signal);
  const told = [];
  for (let nowMs = startMs; nowMs < startMs + MOVING_S * 1000; nowMs = await nextPaint(signal)) {
    const seconds = (nowMs - startMs) / 1000;
    const turn = (2 * Math.PI * (seconds - 1 + Math.exp(-seconds))) / (MOVING_S - 1);
    const [x, y] = [2, 3].map((laps) => 0.5 + (FAR - 0.5) * Math.sin(laps * turn));
    told.push(show(x * size.width_px, y * size.height_px, nowMs, false));
  }
  await Promise.all(told);
}

/** The geometric method's extra step. Resolves to the point, as fractions of the screen. */
export async function askStraightAhead(size, signal) {
  showScene("targets");
  instruct("Put the dot straight in front of your eyes", "Face the screen squarely. Use the mouse or the arrow keys, then click or press Enter.");
  let point = CENTRE;
  const move = (to) => {
    point = to.map((part) => Math.min(Math.max(part, 0.01), 0.99));
    place(target, point[0] * size.width_px, point[1] * size.height_px);
  };
  move(CENTRE);
  const done = new AbortController();
  const options = { signal: AbortSignal.any([signal, done.signal]) };
  await new Promise((resolve) => {
    const steps = { ArrowLeft: [-1, 0], ArrowRight: [1, 0], ArrowUp: [0, -1], ArrowDown: [0, 1] };
    const key = (event) => {
      if (event.key === "Enter" && !event.repeat) resolve();
      if (event.key in steps) move(point.map((part, axis) => part + 0.01 * steps[event.key][axis]));
    };
    addEventListener("keydown", key, options);
    addEventListener("pointermove", (event) => move([event.clientX / innerWidth, event.clientY / innerHeight]), options);
    addEventListener("pointerdown", resolve, options);
  });
  done.abort();
  return point;
}

/** Draw the targets that another program announces. */
export function followTargets(size, signal) {
  showScene("targets");
  const draw = ({ x_px, y_px }) => {
    instruct(...(x_px == null ? ["Waiting for the experiment's targets", "Esc leaves."] : []));
    const screen = link.state.target_screen_px;
    if (x_px == null) target.hidden = true;
    else place(target, (x_px * size.width_px) / screen[0], (y_px * size.height_px) / screen[1]);
  };
  draw({});
  link.on("target", draw, { signal });
  return new Promise(() => {});
}

function show(x_px, y_px, pageMs, perpendicular) {
  place(target, x_px, y_px);
  return link.call("show_target", { x_px, y_px, time_s: link.timeS(pageMs), perpendicular });
}

async function nextPaint(signal) {
  const paintMs = await new Promise(requestAnimationFrame);
  signal.throwIfAborted();
  return paintMs;
}

async function dwell(startS, signal) {
  let frames = 0;
  const done = new AbortController();
  link.on("sample", (sample) => (frames += sample.time_s >= startS), { signal: done.signal });
  await sleep(startS + DWELL_S - link.timeS());
  while (frames < MIN_FRAMES && link.timeS() < startS + MAX_DWELL_S && !signal.aborted) await sleep(0.05);
  done.abort();
  signal.throwIfAborted();
}
