// A chat sends on Enter and says what comes back.

import { all, on, whenDrawn } from "./page.js";

const lastSaid = () => all("[data-said]").at(-1);
let heard = lastSaid()?.id;

whenDrawn(() => {
  const said = lastSaid();
  if (said && said.id !== heard) document.getElementById("chat-news").textContent = said.innerText;
  heard = said?.id;
});

on("keydown", "[data-sends]", (box, event) => {
  const plain = !(event.shiftKey || event.ctrlKey || event.metaKey || event.isComposing);
  // A phone's keyboard has no other way to begin a line.
  if (event.key !== "Enter" || !plain || matchMedia("(pointer: coarse)").matches) return;
  event.preventDefault();
  box.form.requestSubmit();
});
