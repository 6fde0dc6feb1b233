// The cameras, saved calibrations and recordings that there are to choose from.

import { byId, make, setOptions } from "./dom.js";
import { link, token } from "./link.js";

export let savedCalibrations = [];

export async function refreshChoices() {
  const { sources, calibrations, recordings, folder } = await link.call("choices");
  savedCalibrations = calibrations;
  setOptions(byId("source"), sources);
  byId("source").value = link.state.source;
  setOptions(byId("saved"), calibrations.map((name) => [name, name]));
  byId("saved-row").hidden = !calibrations.length;
  byId("recordings").replaceChildren(...recordings.map(recordingRow));
  byId("folder").textContent = `Saved in ${folder}`;
}

function recordingRow({ name, video }) {
  const download = (label, extra) => {
    const href = `/download?${new URLSearchParams({ token, name, ...extra })}`;
    return make("a", { href, download: "", ariaLabel: `${label} ${name}` }, label);
  };
  const links = [...(video ? [download("Video", { video: 1 })] : []), download("Download")];
  return make("li", {}, make("span", {}, name), ...links);
}

link.on("open", refreshChoices);
addEventListener("focus", () => link.open && refreshChoices());
