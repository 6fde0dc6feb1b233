// The calibration step: from targets to an accepted result, and saved calibrations.

import { refreshChoices } from "./choices.js";
import { byId, figure, on, setText, toast, typedNumber } from "./dom.js";
import { showGaze } from "./gaze.js";
import { link } from "./link.js";
import { showResult } from "./result.js";
import { noteCalibration, physicalScreen, requireCalibratedScreen, requireDiagonal } from "./screen.js";
import { onStage } from "./stage.js";
import { PATTERNS, askStraightAhead, followTargets, getReady, showDots, showMoving } from "./targets.js";

const DISTANCE_RANGE_CM = [20, 300];

link.on("state", (state) => {
  const running = state.status === "running";
  const accuracy = state.error_deg == null ? "" : figure(state.error_deg, 1, "°");
  const summary = [state.calibration_name || "calibrated", accuracy].filter(Boolean).join(" · ");
  setText(byId("calibration-summary"), state.calibrated ? summary : state.screen ? "rough point only" : "not yet");
  byId("step-calibrate").classList.toggle("done", state.calibrated);
  byId("calibrate").disabled = byId("rough").disabled = !running;
  byId("recentre").disabled = !(running && state.calibrated);
  byId("show-gaze").disabled = !(running && state.screen);
  byId("follow").parentElement.hidden = !state.outputs.includes("Open Gaze");
});

on("method", "change", () => {
  const geometric = byId("method").value === "geometric";
  byId("distance-field").hidden = !geometric;
});

on("calibrate", "click", () => {
  requireDiagonal();
  const method = byId("method").value;
  const distanceCm = typedNumber(byId("distance"), ...DISTANCE_RANGE_CM);
  if (method === "geometric" && !distanceCm) {
    byId("distance").closest("details").open = true;
    byId("distance").focus();
    throw new Error("The geometric method needs the distance from your eyes to the screen, in cm.");
  }
  if (link.state.hint?.key === "no_face") throw new Error(link.state.hint.text);
  const settings = { method, camera: byId("camera-place").value, distance_mm: method === "geometric" ? distanceCm * 10 : null };
  return onStage(async (size, signal) => {
    const screen = physicalScreen(size);
    while (!(await showResult(await calibrate({ ...settings, screen }, signal), signal)));
    noteCalibration(true);
    await refreshChoices();
    await showGaze(size, signal);
  });
});

on("recentre", "click", () =>
  onStage(async (size, signal) => {
    requireCalibratedScreen(size);
    await link.call("clear_targets", { screen: link.state.screen });
    await getReady(size, signal, "Look at the dot");
    await showDots(size, signal, PATTERNS[1]);
    await link.call("recentre");
    toast("Re-centred");
  }),
);

on("load", "click", async () => {
  await link.call("load_calibration", { name: byId("saved").value });
  noteCalibration(false);
  toast("Loaded. Re-centre it if you sit differently now.");
});

on("rough", "click", () => {
  requireDiagonal();
  return onStage(async (size, signal) => {
    await link.call("rough_point", { screen: physicalScreen(size) });
    noteCalibration(true);
    await showGaze(size, signal);
  });
});

on("follow", "click", () => onStage(followTargets));

/** Resolves to the new calibration's quality on targets that it was not fitted to. */
async function calibrate(settings, signal) {
  const { screen, method } = settings;
  const pattern = byId("pattern").querySelector(":checked").value;
  const ahead = method === "geometric" ? [await askStraightAhead(screen, signal)] : [];
  await link.call("clear_targets", { screen });
  await getReady(screen, signal, "Follow the dot with your eyes");
  await showDots(screen, signal, ahead, true);
  await (pattern === "moving" ? showMoving(screen, signal) : showDots(screen, signal, PATTERNS[pattern]));
  await link.call("calibrate", settings);
  await showDots(screen, signal, PATTERNS.validation);
  const quality = await link.call("validate");
  signal.throwIfAborted();
  return quality;
}
