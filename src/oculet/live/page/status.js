// The camera's picture, and what the tracker makes of it.

import { refreshChoices } from "./choices.js";
import { byId, figure, make, on, setFigures, setText, sleep } from "./dom.js";
import { link } from "./link.js";
import { drawRegions } from "./region.js";

const PREVIEW_PAUSE_S = 0.05;
const TROUBLES = {
  failed: ["No picture", "", "Try again"],
  stalled: ["The camera has stopped sending pictures", "Check its cable, and whether another program has taken it.", "Try again"],
  ended: ["The video has ended", "", "Replay"],
};

let newest = {};

link.on("sample", (sample) => {
  if (!sample.eye) newest = sample;
});

link.on("state", (state) => {
  document.body.classList.add(state.kind);
  setText(byId("mode"), `live ${state.kind}`);
  const running = state.status === "running";
  const badges = [
    ...(state.recording ? [["Recording", "bad"]] : []),
    ...state.outputs.map((name) => [name, ""]),
    running ? [`${state.frame_size_px.join(" × ")} · ${figure(state.fps, 0)} fps`, "good"] : ["Not tracking", "warn"],
  ];
  showBadges(badges);
  const hint = byId("hint");
  hint.hidden = !(running && state.hint);
  hint.className = state.hint?.key === "ok" ? "good" : "warn";
  setText(hint, state.hint?.text ?? "");
  byId("step-camera").classList.toggle("done", running);
  byId("source").disabled = state.recording;
  const [title, text, action] = TROUBLES[state.status] ?? [];
  showTrouble(title, state.error ? `${state.error[0].toUpperCase()}${state.error.slice(1)}.` : text, action);
  setFigures(byId("readouts"), (state.kind === "gaze" ? gazeFigures : pupilFigures)(running ? newest : {}));
});

link.on("close", () => {
  showBadges([["Not connected", "bad"]]);
  byId("hint").hidden = true;
  showTrouble("Not connected", "Start oculet live, and open the address that it prints. Each run has a new one.");
  for (const control of document.querySelectorAll(".steps :is(button, input, select)")) control.disabled = true;
});

link.on("open", async () => {
  const canvas = byId("preview");
  while (link.open) {
    const pause = sleep(PREVIEW_PAUSE_S);
    if (!document.hidden && byId("stage").hidden) {
      const jpeg = await link.call("preview").catch(() => null);
      if (jpeg?.size) {
        const picture = await createImageBitmap(jpeg);
        Object.assign(canvas, { width: picture.width, height: picture.height });
        canvas.getContext("2d").drawImage(picture, 0, 0);
        picture.close();
        drawRegions();
      }
    }
    await pause;
    // Just after a sample the picture is freshest, and encoding it cannot delay the next one.
    await new Promise((resolve) => link.on("sample", resolve, { once: true }));
  }
});

on("source", "change", () => openSource(byId("source").value));
on("retry", "click", () => openSource(byId("source").value || link.state.source));

async function openSource(key) {
  await link.call("open_source", { key });
  await refreshChoices();
}

function showBadges(badges) {
  byId("badges").replaceChildren(...badges.map(([text, tone]) => make("span", { className: `badge ${tone}` }, text)));
}

function showTrouble(title = "", text = "", action = "") {
  byId("trouble").hidden = !title;
  setText(byId("trouble-title"), title);
  setText(byId("trouble-text"), text);
  setText(byId("retry"), action);
  byId("retry").hidden = !action;
}

function gazeFigures(sample) {
  return {
    Distance: figure(sample.eye_z_mm == null ? null : sample.eye_z_mm / 10, 0, " cm"),
    "Gaze yaw": figure(sample.smooth_yaw_deg, 1, "°"),
    "Gaze pitch": figure(sample.smooth_pitch_deg, 1, "°"),
    "Screen point": sample.smooth_x_px == null ? "–" : `${figure(sample.smooth_x_px, 0)}, ${figure(sample.smooth_y_px, 0)}`,
    Confidence: figure(sample.confidence, 2),
  };
}

function pupilFigures(sample) {
  return {
    Diameter: "diameter_mm" in sample ? figure(sample.diameter_mm, 2, " mm") : figure(sample.major_px, 1, " px"),
    Centre: sample.x_px == null ? "–" : `${figure(sample.x_px, 0)}, ${figure(sample.y_px, 0)}`,
    "Visible area": figure(sample.area_px2, 0, " px²"),
    Confidence: figure(sample.confidence, 2),
  };
}
