// The full screen, on which everything with screen coordinates happens.
//
// Only there does the page know where it is: its box is then the monitor, and that box times devicePixelRatio is
// the monitor's own pixels at any zoom.

import { byId, sleep, toast } from "./dom.js";
import { link } from "./link.js";

const SETTLE_S = 0.3;
const SHAPE_TOLERANCE = 0.06;

const stage = byId("stage");

/** Run `scene(size, signal)` in full screen. Leaving it, or any change of its size, aborts the signal. */
export async function onStage(scene) {
  if (!stage.hidden) return;
  const controller = new AbortController();
  const { signal } = controller;
  const focused = document.activeElement;
  const leave = () => controller.abort();
  try {
    await document.documentElement.requestFullscreen({ navigationUI: "hide" });
    showScene(null);
    stage.hidden = false;
    byId("desk").inert = true;
    document.addEventListener("fullscreenchange", () => document.fullscreenElement || leave(), { signal });
    document.addEventListener("keydown", (event) => event.key === "Escape" && leave(), { signal });
    document.addEventListener("visibilitychange", leave, { signal });
    byId("leave").addEventListener("click", leave, { signal });
    link.on("close", leave, { signal });
    const size = await settledSize();
    if (Math.abs(size.width_px / size.height_px / (screen.width / screen.height) - 1) > SHAPE_TOLERANCE) {
      toast("The browser did not fill the monitor, so screen points count from this area's corner.", "warn");
    }
    const resized = new Error("The screen changed its size, so that was stopped.");
    addEventListener("resize", () => sameSize(size, sizePx()) || sleep(SETTLE_S).then(() => controller.abort(resized)), { signal });
    signal.throwIfAborted();
    await Promise.race([scene(size, signal), aborted(signal)]);
  } catch (error) {
    if (error.name !== "AbortError") throw error;
  } finally {
    leave();
    if (document.fullscreenElement) await document.exitFullscreen().catch(() => {});
    stage.hidden = true;
    byId("desk").inert = false;
    focused.focus();
    if (link.open) await link.call("clear_targets");
  }
}

export function showScene(name) {
  for (const section of stage.querySelectorAll("[data-scene]")) section.hidden = section.dataset.scene !== name;
  stage.focus();
}

/** Put an element's centre at a point given in the monitor's pixels. */
export function place(element, xPx, yPx) {
  element.style.translate = `${xPx / devicePixelRatio}px ${yPx / devicePixelRatio}px`;
  element.hidden = false;
}

export function aborted(signal) {
  return new Promise((_, reject) => signal.addEventListener("abort", () => reject(signal.reason)));
}

/** Zoom can round a size by a pixel or two. */
export function sameSize(one, other) {
  return Math.abs(one.width_px - other.width_px) <= 3 && Math.abs(one.height_px - other.height_px) <= 3;
}

function sizePx() {
  const { width, height } = stage.getBoundingClientRect();
  return { width_px: Math.round(width * devicePixelRatio), height_px: Math.round(height * devicePixelRatio) };
}

/** Some systems animate the way into full screen. */
async function settledSize() {
  for (;;) {
    const before = sizePx();
    await sleep(SETTLE_S);
    if (sameSize(before, sizePx())) return sizePx();
  }
}
