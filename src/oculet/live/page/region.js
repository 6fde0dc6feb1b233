// The regions in which the pupil tracker looks: dragged on the picture, or typed.

import { byId, colour, on, setText, toast } from "./dom.js";
import { link } from "./link.js";

const MIN_DRAG_PX = 8;

const canvas = byId("preview");
let dragStart = null;
let dragged = null;
// With two eyes, the first region waits for the second.
let drawn = [];
let typed = "";

export function drawRegions() {
  if (link.state?.kind !== "pupil") return;
  const context = canvas.getContext("2d");
  const scale = canvas.width / link.state.frame_size_px[0];
  const boxes = dragged || drawn.length ? [...drawn, ...(dragged ? [dragged] : [])] : link.state.regions;
  if (!boxes.length) return;
  const outlines = new Path2D();
  for (const box of boxes) outlines.rect(...box.map((px) => px * scale));
  const outside = new Path2D(outlines);
  outside.rect(0, 0, canvas.width, canvas.height);
  Object.assign(context, { fillStyle: "#05080b88", strokeStyle: colour("accent"), lineWidth: canvas.width / 400 });
  context.fill(outside, "evenodd");
  context.stroke(outlines);
}

/** The picture is letterboxed within its element. */
function framePoint({ clientX, clientY }) {
  const box = canvas.getBoundingClientRect();
  const size = link.state.frame_size_px;
  const scale = Math.min(box.width / size[0], box.height / size[1]);
  const fromCentre = [clientX - box.left - box.width / 2, clientY - box.top - box.height / 2];
  return fromCentre.map((offset, axis) => Math.round(Math.min(Math.max(offset / scale + size[axis] / 2, 0), size[axis])));
}

function boxTo(event) {
  const [[x0, y0], [x1, y1]] = [dragStart, framePoint(event)];
  return [Math.min(x0, x1), Math.min(y0, y1), Math.abs(x1 - x0), Math.abs(y1 - y0)];
}

link.on("state", ({ regions, recording }) => {
  setText(byId("region-summary"), regions.length ? "" : "the whole picture");
  byId("step-region").classList.toggle("done", regions.length > 0);
  for (const control of byId("region-form").elements) control.disabled = recording;
  const text = regions.map((region) => region.join(", ")).join("; ");
  if (text !== typed) byId("region").value = typed = text;
});

on("preview", "pointerdown", (event) => {
  if (link.state?.kind !== "pupil" || event.button) return;
  canvas.setPointerCapture(event.pointerId);
  dragStart = framePoint(event);
});

on("preview", "pointermove", (event) => {
  if (dragStart) dragged = boxTo(event);
});

on("preview", "pointercancel", () => (dragStart = dragged = null));

on("preview", "pointerup", async (event) => {
  if (!dragStart) return;
  const box = boxTo(event);
  dragStart = dragged = null;
  if (Math.min(box[2], box[3]) < MIN_DRAG_PX) return;
  drawn.push(box);
  if (drawn.length < link.state.eyes) toast("Now drag around the other eye");
  else await link.call("set_regions", { regions: drawn.splice(0) });
});

on("region-form", "submit", () => {
  const texts = byId("region").value.split(";").filter((text) => text.trim());
  return link.call("set_regions", { regions: texts.map((text) => text.trim().split(/[\s,]+/).map(Number)) });
});

on("whole", "click", () => {
  drawn = [];
  return link.call("set_regions", { regions: [] });
});
