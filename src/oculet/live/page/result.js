// The validation map, and the choice to accept or redo.

import { savedCalibrations } from "./choices.js";
import { byId, colour, figure, on, setFigures, sharpContext, toast } from "./dom.js";
import { link } from "./link.js";
import { showScene } from "./stage.js";

const GRADES = [
  [2, "good", "Good"],
  [4, "warn", "Usable"],
  [Infinity, "bad", "Poor: redo it"],
];
const CANVAS_COLOURS = { good: "accent", warn: "warn", bad: "bad" };

const name = byId("calibration-name");

/** Resolves to true once the calibration is accepted, and to false for a redo. */
export function showResult(quality, signal) {
  showScene("result");
  drawMap(quality.targets);
  const [, tone, verdict] = grade(quality.error_deg);
  byId("accuracy").textContent = figure(quality.error_deg, 1, "°");
  Object.assign(byId("verdict"), { textContent: verdict, className: tone });
  setFigures(byId("figures"), {
    "On screen": figure(quality.error_mm, 0, " mm"),
    Worst: figure(quality.max_error_deg, 1, "°"),
    Jitter: figure(quality.rms_s2s_deg, 2, "°"),
    Lost: figure(quality.data_loss_percent, 0, "%"),
  });
  byId("result-notes").textContent = quality.notes.join(" ");
  offerToReplace();
  name.focus();
  const done = new AbortController();
  const options = { signal: AbortSignal.any([signal, done.signal]) };
  return new Promise((resolve) => {
    const values = () => ({ name: name.value.trim(), overwrite: byId("replace").checked });
    const accept = () => link.call("accept", values()).then(() => resolve(true), (error) => toast(error.message, "bad"));
    byId("result-form").addEventListener("submit", accept, options);
    byId("redo").addEventListener("click", () => resolve(false), options);
  }).finally(() => done.abort());
}

function grade(errorDeg) {
  return GRADES.find(([limitDeg]) => (errorDeg ?? Infinity) <= limitDeg);
}

function offerToReplace() {
  byId("replace").checked = false;
  byId("replace-field").hidden = !savedCalibrations.some((saved) => saved.toLowerCase() === name.value.trim().toLowerCase());
}

/** At true size: each target where it was shown, joined to where the gaze landed on average. */
function drawMap(targets) {
  const { context } = sharpContext(byId("map"));
  const disc = (x, y, radius) => {
    context.beginPath();
    context.arc(x, y, radius, 0, 2 * Math.PI);
  };
  Object.assign(context, { font: "600 17px system-ui, sans-serif", textAlign: "center", textBaseline: "middle", lineWidth: 2 });
  for (const target of targets) {
    const [x, y, gazeX, gazeY] = [target.x_px, target.y_px, target.gaze_x_px, target.gaze_y_px].map((px) => px / devicePixelRatio);
    const seen = target.gaze_x_px != null;
    context.strokeStyle = colour("text");
    disc(x, y, 12);
    context.stroke();
    context.strokeStyle = context.fillStyle = colour(CANVAS_COLOURS[grade(target.error_deg)[1]]);
    context.fillText(seen ? figure(target.error_deg, 1, "°") : "no gaze", x, y + (seen && gazeY > y ? -30 : 32));
    if (!seen) continue;
    context.beginPath();
    context.moveTo(x, y);
    context.lineTo(gazeX, gazeY);
    context.stroke();
    disc(gazeX, gazeY, 6);
    context.fill();
  }
}

on("calibration-name", "input", offerToReplace);
on("result-form", "submit", () => {});
