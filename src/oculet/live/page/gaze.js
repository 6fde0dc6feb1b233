// The gaze dot and heatmap, over a picture that never leaves the browser.

import { byId, on, setText, toast } from "./dom.js";
import { Heatmap } from "./heatmap.js";
import { link } from "./link.js";
import { requireCalibratedScreen } from "./screen.js";
import { onStage, place, showScene } from "./stage.js";

const HEATMAP_EVERY_MS = 150;
const STALE_MS = 400;
const REST_AFTER_MS = 3000;

const [dot, picture] = [byId("dot"), byId("picture")];
const pressed = (id) => byId(id).ariaPressed === "true";
let pictureName = "";

/** Runs until the stage is left. */
export function showGaze(size, signal) {
  requireCalibratedScreen(size);
  showScene("gaze");
  const scene = dot.parentElement;
  const heatmap = new Heatmap(byId("heatmap"), size);
  let sampleMs = -Infinity;
  let activeMs = performance.now();
  const follow = (sample) => {
    sampleMs = performance.now();
    dot.hidden = true;
    if (sample.screen_x_px == null) return;
    heatmap.add(sample.screen_x_px, sample.screen_y_px);
    if (pressed("toggle-dot")) place(dot, sample.smooth_x_px, sample.smooth_y_px);
  };
  const timer = setInterval(() => {
    if (pressed("toggle-heatmap")) heatmap.draw();
    dot.hidden ||= performance.now() - sampleMs > STALE_MS;
    scene.classList.toggle("resting", performance.now() - activeMs > REST_AFTER_MS);
  }, HEATMAP_EVERY_MS);
  const point = ({ clientX, clientY }) => {
    activeMs = performance.now();
    if (link.state.source === "simulated") link.call("look_at", { x_px: clientX * devicePixelRatio, y_px: clientY * devicePixelRatio });
  };
  let recording = false;
  const notePicture = (state) => {
    if (state.recording && !recording) markPicture(size);
    recording = state.recording;
  };
  signal.addEventListener("abort", () => clearInterval(timer));
  link.on("sample", follow, { signal });
  link.on("state", notePicture, { signal });
  scene.addEventListener("pointermove", point, { signal });
  byId("clear-heatmap").addEventListener("click", () => heatmap.clear(), { signal });
  picture.addEventListener("load", () => (heatmap.clear(), markPicture(size)), { signal });
  return new Promise(() => {});
}

/** So that the recording's screen points can be laid over the picture later. */
function markPicture(size) {
  if (!link.state.recording || picture.hidden) return;
  const scale = Math.min(size.width_px / picture.naturalWidth, size.height_px / picture.naturalHeight);
  const [width, height] = [picture.naturalWidth * scale, picture.naturalHeight * scale];
  const box = [(size.width_px - width) / 2, (size.height_px - height) / 2, width, height].map(Math.round);
  link.call("mark", { label: `picture ${pictureName} at ${box.join()}`, time_s: link.timeS() });
}

link.on("state", (state) => {
  const problem = !["ok", "closed", undefined].includes(state.hint?.key) && state.hint.text;
  const notes = [
    state.status !== "running" && (state.error ?? "Not tracking"),
    problem,
    !state.calibrated && "Uncalibrated: only a rough point",
  ];
  const note = byId("gaze-note");
  setText(note, notes.find(Boolean) || (state.recording ? "Recording" : ""));
  note.className = `badge ${notes.some(Boolean) ? "warn" : "bad"}`;
  note.hidden = !note.textContent;
  const simulated = "The simulated participant looks at your mouse pointer.";
  setText(byId("gaze-source"), state.source === "simulated" ? simulated : "The ring follows your gaze.");
});

on("show-gaze", "click", () => onStage(showGaze));
for (const id of ["choose-picture", "desk-picture"]) on(id, "click", () => byId("picture-file").click());
on("picture-file", "change", async ({ target }) => {
  const [file] = target.files;
  if (!file) return;
  URL.revokeObjectURL(picture.src);
  pictureName = file.name;
  picture.src = URL.createObjectURL(file);
  picture.hidden = false;
  picture.hidden = await picture.decode().then(() => false, () => true);
  byId("no-picture").hidden = !picture.hidden;
  setText(byId("desk-picture"), picture.hidden ? "Choose a picture to look at" : `Picture: ${pictureName}`);
  if (picture.hidden) throw new Error(`${file.name} is not a picture that this browser can show.`);
  // Some browsers leave full screen when they ask for a file.
  if (byId("stage").hidden && link.state.screen) toast("Press G to look at it");
});
on("toggle-dot", "click", ({ currentTarget }) => (currentTarget.ariaPressed = !pressed("toggle-dot")));
on("toggle-heatmap", "click", ({ currentTarget }) => {
  byId("heatmap").hidden = pressed("toggle-heatmap");
  currentTarget.ariaPressed = !byId("heatmap").hidden;
});
