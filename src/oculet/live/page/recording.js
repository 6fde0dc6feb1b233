// Starting and stopping a recording, and its markers.

import { refreshChoices } from "./choices.js";
import { byId, on, setText, toast } from "./dom.js";
import { link } from "./link.js";

link.on("state", ({ recording, recorder, status }) => {
  const ended = document.body.classList.contains("recording") && !recording;
  document.body.classList.toggle("recording", recording);
  for (const id of ["record", "stage-record"]) {
    setText(byId(id).firstElementChild, recording ? "Stop" : "Record");
    byId(id).disabled = !recording && status !== "running";
  }
  byId("record-name").disabled = recording;
  byId("video-field").hidden = recording;
  byId("marker-form").hidden = !recording;
  byId("stage-marker").disabled = !recording;
  setText(byId("record-summary"), recording ? progress(recorder) : "");
  if (recording) byId("record-name").value = recorder.name;
  if (!ended) return;
  const name = byId("record-name").value;
  byId("record-name").value = "";
  if (recorder?.error) toast(recorder.error, "bad");
  else toast(`Saved ${name}`);
  refreshChoices();
});

function progress({ elapsed_s, markers }) {
  const clock = `${Math.floor(elapsed_s / 60)}:${String(Math.floor(elapsed_s % 60)).padStart(2, "0")}`;
  return `${clock} · ${markers} marker${markers === 1 ? "" : "s"}`;
}

function toggle() {
  if (link.state.recording) return link.call("stop_recording");
  return link.call("start_recording", { name: byId("record-name").value, video: byId("video").checked });
}

async function mark(event) {
  const label = byId("marker").value.trim() || `marker ${link.state.recorder.markers + 1}`;
  await link.call("mark", { label, time_s: link.timeS(event.timeStamp) });
  if (byId("stage").hidden) toast(`Marked: ${label}`);
}

on("record-form", "submit", toggle);
on("stage-record", "click", toggle);
on("marker-form", "submit", mark);
on("stage-marker", "click", mark);
