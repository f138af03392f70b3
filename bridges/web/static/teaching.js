// Asking for changes, and the notice that shows their progress and result.

import { byId, fillList, write, writeProse } from "./elements.js";
import { sentence } from "./format.js";
import { isPaired, pair, post } from "./server.js";

const BRIEF_MS = 5000;

let followed = null; // the id of the run that the notice shows
let ended; // the id of the last run whose end needs no more showing
let fading;

function notify(tone, title, lines = [], { done = null, undo = false } = {}) {
  clearTimeout(fading);
  byId("notice").hidden = false;
  byId("notice").dataset.state = tone;
  write(byId("notice-title"), title);
  fillList(byId("notice-lines"), "line", lines, tone === "fault" ? writeProse : write);
  byId("progress").hidden = done === null;
  if (done) byId("progress").value = done;
  else byId("progress").removeAttribute("value"); // an empty bar would look stuck
  byId("notice-undo").hidden = !undo;
  byId("notice-close").hidden = done !== null;
}

function notifyBriefly(title, line) {
  notify("air", title, [line]);
  fading = setTimeout(byId("notice-close").onclick, BRIEF_MS);
}

const complain = (error) => notify("fault", "That did not work", [sentence(error.message)]);

// `news` is the latest line of `enose teach`, whichever browser started it.
export function showTeaching(news, canUndo) {
  const busy = news?.type === "progress";
  for (const button of document.querySelectorAll(".change")) button.disabled = busy;
  if (ended === undefined) ended = busy ? null : (news?.id ?? null); // it was over before we came
  if (busy) {
    followed = news.id;
    notify("odor", "Learning", [`${news.stage}…`], { done: news.done });
  } else if (news && news.id !== ended) {
    [followed, ended] = [null, news.id];
    if (news.type === "error") complain(news);
    else notify("air", sentence(news.change), [...news.summary, ...news.warnings], { undo: canUndo });
  } else if (!news && followed) {
    followed = null;
    complain({ message: "The server restarted while the nose was learning. Check the events below." });
  }
}

export function change(body) {
  document.querySelector("dialog[open]")?.close();
  notify("odor", "Learning", ["Starting…"], { done: 0 });
  post("teach", body).catch(complain);
}

// Opens the dialog, or for a browser that may not use it, says how to pair.
export const openIfPaired = (id) => byId(isPaired() ? id : "pair-dialog").showModal();

export function offerOdors(odors) {
  fillList(byId("old-odor"), "option", odors, (option, odor) => {
    write(option, odor);
    option.value = odor;
  });
}

function takePairing() {
  pair().then(
    (isNew) => isNew && notifyBriefly("Paired", "You can teach the nose from this browser."),
    (error) => error.status && complain(error),
  );
}

for (const dialog of document.querySelectorAll("dialog")) {
  dialog.querySelector(".close").onclick = () => dialog.close();
}
byId("notice-close").onclick = () => (byId("notice").hidden = true);
byId("notice-undo").onclick = byId("undo").onclick = () => change({ action: "undo" });
byId("pairing").onclick = () => byId("pair-dialog").showModal();
byId("clean-now").onclick = () => openIfPaired("air-dialog");
byId("rebaseline").onclick = () => {
  byId("air-dialog").close();
  post("rebaseline").then(() => notifyBriefly("Done", "The present air now counts as clean."), complain);
};
byId("edit-odors").onclick = () => {
  byId("new-name").value = "";
  openIfPaired("odor-dialog");
};
byId("renaming").onsubmit = (submission) => {
  submission.preventDefault();
  change({ action: "rename", odor: byId("old-odor").value, name: byId("new-name").value });
};
byId("forget").onclick = () => change({ action: "forget", odor: byId("old-odor").value });
addEventListener("hashchange", takePairing);
takePairing();
