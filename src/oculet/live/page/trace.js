// The scrolling trace of the pupil's diameter, with its blinks and gaps.

import { byId, colour, setText, sharpContext } from "./dom.js";
import { link } from "./link.js";

const SPAN_S = 15;
const DRAW_EVERY_MS = 66;
const MARGIN = { left: 44, top: 6, bottom: 20 };
// Longer than this between two samples is a gap, even where no frame number is missing.
const GAP_S = 0.3;

const eyes = [];

link.on("sample", (sample) => {
  if (!("major_px" in sample)) return;
  const inMm = "diameter_mm" in sample;
  setText(byId("trace-title"), `Diameter, ${inMm ? "mm" : "px"}`);
  const { frame, time_s, status } = sample;
  const points = (eyes[sample.eye ?? 0] ??= []);
  points.push({ frame, time_s, status, size: status !== "ok" ? null : inMm ? sample.diameter_mm : sample.major_px });
  while (points[0].time_s < time_s - SPAN_S) points.shift();
});

setInterval(() => eyes.length && link.state?.status !== "ended" && !document.hidden && draw(), DRAW_EVERY_MS);

function draw() {
  const { context, width, height } = sharpContext(byId("trace"));
  const [low, high, step] = range(eyes.flat().map((point) => point.size).filter((size) => size != null));
  const [nowS, floor] = [link.timeS(), height - MARGIN.bottom];
  const toX = (timeS) => width - ((nowS - timeS) / SPAN_S) * (width - MARGIN.left);
  const toY = (size) => floor - ((size - low) / (high - low)) * (floor - MARGIN.top);

  Object.assign(context, { font: "12px system-ui, sans-serif", textAlign: "right", textBaseline: "middle" });
  for (let size = low; size < high + step / 2; size += step) {
    context.fillStyle = colour("line");
    context.fillRect(MARGIN.left, Math.round(toY(size)), width, 1);
    context.fillStyle = colour("quiet");
    context.fillText(Number(size.toPrecision(6)), MARGIN.left - 8, toY(size));
  }
  for (let agoS = 0; agoS < SPAN_S; agoS += 5) context.fillText(agoS ? `−${agoS} s` : "now", toX(nowS - agoS) + (agoS ? 14 : 0), floor + 13);

  context.rect(MARGIN.left, 0, width, height);
  context.clip();
  eyes.forEach((points, eye) => {
    const [line, blinks, lost] = [new Path2D(), new Path2D(), new Path2D()];
    points.forEach((point, index) => {
      const last = points[index - 1];
      const joined = last && point.frame === last.frame + 1 && point.time_s - last.time_s < GAP_S;
      const x = toX(point.time_s);
      if (point.size != null) line[joined && last.size != null ? "lineTo" : "moveTo"](x, toY(point.size));
      else (point.status === "closed" ? blinks : lost).rect(x, MARGIN.top, joined ? toX(last.time_s) - x : -1, floor - MARGIN.top);
    });
    for (const [path, name] of [[blinks, "warn"], [lost, "quiet"]]) {
      Object.assign(context, { fillStyle: colour(name), globalAlpha: 0.4 });
      context.fill(path);
    }
    Object.assign(context, { strokeStyle: colour(eye ? "text" : "accent"), globalAlpha: 1, lineWidth: 1.8, lineJoin: "round" });
    context.stroke(line);
  });
}

/** Round limits and a grid step. A steady pupil is not magnified until its noise fills the plot. */
function range(sizes) {
  if (!sizes.length) return [0, 1, 1];
  const [least, most] = [Math.min, Math.max].map((pick) => sizes.reduce((one, other) => pick(one, other)));
  const rough = Math.max(most - least, 0.2 * most) / 3;
  const step = [1, 2, 5, 10].map((digit) => digit * 10 ** Math.floor(Math.log10(rough))).find((step) => step >= rough);
  return [Math.floor(least / step - 0.2) * step, Math.ceil(most / step + 0.2) * step, step];
}
