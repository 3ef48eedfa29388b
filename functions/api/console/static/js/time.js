// Keeps times current, by the server's clock. Which instant comes next is never worked out here.

import { all, root, say } from "./page.js";

const UNITS = [["days", 86400], ["hours", 3600], ["minutes", 60], ["seconds", 1]];
const SETTLING_MS = 1500;
const skew = Date.parse(root.dataset.now) - Date.now();

function span(seconds, parts = 2) {
  let whole = Math.floor(Math.abs(seconds));
  const first = whole ? UNITS.findIndex(([, size]) => whole >= size) : UNITS.length - 1;
  const words = UNITS.slice(first, first + parts).map(([unit, size]) => {
    const n = Math.floor(whole / size);
    whole %= size;
    return say(unit, { n });
  });
  return words.join(" ");
}

function words(style, ahead) {
  if (style === "left") return say("left", { span: span(Math.max(0, ahead)) });
  if (ahead >= 1) return say("ahead", { span: span(ahead) });
  if (style === "countdown") return say("due");
  return ahead <= -60 ? say("ago", { span: span(ahead, 1) }) : say("just_now");
}

function tick() {
  const lapsed = new Set();
  for (const time of all("time[data-live]")) {
    const ahead = (Date.parse(time.dateTime) - Date.now() - skew) / 1000;
    const text = words(time.dataset.live, ahead);
    if (text === time.textContent) continue;
    time.textContent = text;
    if (ahead < 1 && time.dataset.live !== "ago") lapsed.add(time.closest("[data-part]"));
  }
  for (const part of lapsed) {
    setTimeout(() => part?.dispatchEvent(new Event("lapsed", { bubbles: true })), SETTLING_MS);
  }
}

setInterval(() => document.hidden || tick(), 1000);
