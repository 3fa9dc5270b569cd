// Ties the parts together, and keeps up with training.

import { Chart } from "./chart.js";
import { $, ask, compact, count, fill, make, sleep } from "./common.js";
import { Editor } from "./editor.js";
import { learnWords } from "./language.js";
import { drawMoment } from "./moment.js";
import { Playback } from "./playback.js";
import { Rules } from "./rules.js";
import { Stage } from "./stage.js";

const KEYS = { " ": "play", arrowleft: "back", arrowright: "forward", p: "earlier", n: "next", r: "again" };

history.replaceState(null, "", "/"); // The cookie has the token now.

let latest = { edition: -1 };
let hurry = () => {};
const refresh = () => hurry();

const playback = new Playback(draw);
const stage = new Stage(playback);
const editor = new Editor(playback, refresh);
const rules = new Rules(editor, refresh);
const chart = new Chart();

function draw() {
  const { frame } = playback;
  stage.draw(editor.draft);
  if (!frame) return;
  drawMoment(frame, editor.draft.get(frame.number));
  rules.light(frame);
  editor.follow(latest.edition);
}

function update(survey) {
  const { title, steps, episodes, training, time } = survey;
  const seconds = time - latest.time;
  const speed = training && latest.training && seconds > 0.5 ? (steps - latest.steps) / seconds : latest.speed;
  latest = { ...survey, speed };
  document.title = `${title} · Tutelage`;
  $("title").textContent = title;
  fill(
    $("progress"),
    make("span", count(steps, "step")),
    make("span", count(episodes, "episode")),
    training && speed > 0 && make("span", `${compact(speed)} steps per second`),
  );
  $("train").hidden = false;
  $("train").textContent = training ? "Pause training" : "Resume training";
  tell(survey.notice);
  if (survey.catalogue) learnWords(survey.catalogue);
  for (const part of [stage, rules, chart]) part.update(survey);
  draw();
}

function tell(notice) {
  if ($("notice").textContent !== (notice ?? "")) $("notice").textContent = notice;
  $("notice").hidden = !notice;
}

async function keepUp() {
  for (;;) {
    const hurried = new Promise((wake) => (hurry = wake));
    if (!document.hidden) await ask("survey", { edition: latest.edition }).then(update, lost);
    await Promise.race([hurried, sleep(1000)]);
  }
}

function lost({ status }) {
  if (status === 403) tell("This page belongs to an earlier session. Open the address that tutelage watch printed.");
  else if (!status) tell("The agent has stopped. Your advice is in its run, and tutelage watch RUN opens that again.");
}

addEventListener("keydown", (event) => {
  const { target } = event;
  const key = event.key.toLowerCase();
  const typing = target.closest(".cm-editor, select, input[type=search]");
  const pressing = key === " " && target.closest("button");
  if (typing || pressing || event.ctrlKey || event.metaKey || event.altKey) return;
  if (key === "a") editor.focus();
  else if (key in KEYS) $(KEYS[key]).click();
  else return;
  event.preventDefault();
});
addEventListener("resize", draw);
document.addEventListener("visibilitychange", refresh);
$("value-filter").oninput = draw;
$("train").onclick = () => ask("train", { on: !latest.training }).then(refresh);

keepUp();
playback.run();
