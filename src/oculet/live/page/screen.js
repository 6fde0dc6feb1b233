// The physical size of the monitor that the page is on, remembered for each monitor.

import { byId, on, typedNumber } from "./dom.js";
import { link } from "./link.js";
import { onStage, sameSize, showScene } from "./stage.js";

const MM_PER_INCH = 25.4;
const CARD_WIDTH_MM = 85.6;
const DIAGONAL_RANGE_INCHES = [5, 300];
const SIZE_TOLERANCE = 0.08;
const MONITOR_CHECK_MS = 500;

const diagonal = byId("diagonal");
let monitor = null;
let calibratedMonitor = null;

export function requireDiagonal() {
  noticeMonitor();
  if (diagonalInches()) return;
  diagonal.focus();
  throw new Error("Give this screen's diagonal in inches first, or measure it with a bank card.");
}

export function physicalScreen(size) {
  const toMm = (px) => Math.round((10 * px * diagonalInches() * MM_PER_INCH) / monitorDiagonalPx(size)) / 10;
  return { ...size, width_mm: toMm(size.width_px), height_mm: toMm(size.height_px) };
}

/** Call with true when a calibration is made on this monitor, and with false when one of unknown origin is loaded. */
export function noteCalibration(madeHere) {
  calibratedMonitor = madeHere ? monitorPlace() : null;
}

export function requireCalibratedScreen(size) {
  const { screen } = link.state;
  if (!sameSize(screen, size)) {
    throw new Error(
      `The calibration is for a screen of ${screen.width_px} × ${screen.height_px} pixels, and this one has ` +
        `${size.width_px} × ${size.height_px}. Move the window to that screen, or calibrate again.`,
    );
  }
  const otherSize = diagonalInches() && Math.abs(physicalScreen(size).width_mm / screen.width_mm - 1) > SIZE_TOLERANCE;
  if (otherSize || (calibratedMonitor !== null && calibratedMonitor !== monitorPlace())) {
    throw new Error("The calibration was made on another monitor. Move the window there, or calibrate again.");
  }
}

/** From the width alone, as full screen leaves out a notch's strip, and stays within a tab that is being shared. */
function monitorDiagonalPx(size) {
  const windowWidth = outerWidth > 0 && outerWidth < 0.95 * screen.width ? outerWidth : screen.width;
  return (Math.hypot(screen.width, screen.height) * size.width_px) / windowWidth;
}

function diagonalInches() {
  return typedNumber(diagonal, ...DIAGONAL_RANGE_INCHES);
}

/** Where the monitor lies on the desktop, coarsely, since a task bar that comes and goes shifts its free area. */
function monitorPlace() {
  return [(screen.availLeft ?? 0) / screen.width, (screen.availTop ?? 0) / screen.height].map((part) => Math.round(part) + 0).join();
}

function noticeMonitor() {
  const key = `monitor ${screen.width}x${screen.height} at ${monitorPlace()}`;
  if (key === monitor || !byId("stage").hidden) return;
  monitor = key;
  const known = JSON.parse(localStorage.getItem(key)) ?? { diagonal: "", camera: "above" };
  diagonal.value = known.diagonal;
  byId("camera-place").value = known.camera;
  showDone();
}

function remember() {
  localStorage.setItem(monitor, JSON.stringify({ diagonal: diagonal.value, camera: byId("camera-place").value }));
  showDone();
}

function showDone() {
  byId("step-screen").classList.toggle("done", diagonalInches() !== null);
}

async function measureWithCard(size, signal) {
  const slider = byId("card-width");
  const cardTimesInchesPx = (monitorDiagonalPx(size) * CARD_WIDTH_MM) / MM_PER_INCH;
  const inches = () => (cardTimesInchesPx / slider.value).toFixed(1);
  const draw = () => {
    byId("bank-card").style.width = `${slider.value / devicePixelRatio}px`;
    byId("card-result").textContent = `${inches()} inches`;
  };
  Object.assign(slider, { min: Math.round(cardTimesInchesPx / 90), max: Math.round(cardTimesInchesPx / 7) });
  slider.value = cardTimesInchesPx / (diagonalInches() ?? 15.6);
  slider.addEventListener("input", draw, { signal });
  showScene("card");
  draw();
  slider.focus();
  await new Promise((resolve) => byId("card-form").addEventListener("submit", resolve, { signal }));
  diagonal.value = inches();
  remember();
}

on("diagonal", "input", remember);
on("camera-place", "change", remember);
on("measure", "click", () => onStage(measureWithCard));
on("card-form", "submit", () => {});
noticeMonitor();
setInterval(noticeMonitor, MONITOR_CHECK_MS);
