// Starts the page, and gives each visible button its key.

import "./calibrate.js";
import "./gaze.js";
import "./recording.js";
import "./region.js";
import "./status.js";
import "./trace.js";
import { byId } from "./dom.js";
import { link } from "./link.js";

const CLOCK_EVERY_MS = 30000;

link.on("open", () => {
  link.syncClock();
  setInterval(() => link.open && link.syncClock(), CLOCK_EVERY_MS);
});

document.addEventListener("keydown", (event) => {
  const typing = event.target.matches("input:not([type]), select");
  if (typing || event.ctrlKey || event.metaKey || event.altKey || event.repeat) return;
  const area = byId(byId("stage").hidden ? "desk" : "stage");
  const button = [...area.querySelectorAll("[aria-keyshortcuts]")].find(
    (button) => button.getAttribute("aria-keyshortcuts") === event.key.toLowerCase() && button.offsetParent,
  );
  if (!button) return;
  event.preventDefault();
  button.click();
});
