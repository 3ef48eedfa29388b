// The list and the calendar.

import { all, on, place, say, whenDrawn } from "./page.js";

// Which rows are ticked. It outlasts a reload of the list.

const BOXES = "input[form=selection]";
const selected = new Set();

function draw() {
  const [bar, boxes] = [document.getElementById("selection"), all(BOXES)];
  if (!bar) return;
  for (const box of boxes) box.checked = selected.has(box.value);
  const count = boxes.filter((box) => box.checked).length;
  bar.hidden = !count;
  bar.querySelector("[data-selected]").textContent = say("selected", { count });
  const every = document.querySelector("[data-selects-all]");
  every.checked = count === boxes.length;
  every.indeterminate = count > 0 && !every.checked;
}

function mark(boxes, ticked) {
  for (const box of boxes) selected[ticked ? "add" : "delete"](box.value);
  draw();
}

on("change", BOXES, (box) => mark([box], box.checked));
on("change", "[data-selects-all]", (every) => mark(all(BOXES), every.checked));
on("click", "[data-clears]", () => mark(all(BOXES), false));
on("changed", "#selection", () => mark(all(BOXES), false));
whenDrawn(draw);

// The sources of jobs are known only once the routines have been read.
whenDrawn(() => {
  const filter = document.querySelector("#filters [name=source]");
  for (const source of filter ? all("#job-sources option") : []) {
    if (![...filter.options].some((known) => known.value === source.value)) filter.append(source);
  }
});

// The card of a mark, shown on a press or when the pointer rests there.

const MARK = "[popovertarget=mark-card]";
const REST_MS = 280;
let timer;

function show(mark) {
  const card = document.getElementById("mark-card");
  if (!mark.isConnected) return;
  card.replaceChildren(mark.nextElementSibling.content.cloneNode(true));
  htmx.process(card);
  if (!card.matches(":popover-open")) card.showPopover({ source: mark });
  place(card, mark);
}

function soon(act, event) {
  clearTimeout(timer);
  if (event.pointerType === "mouse") timer = setTimeout(act, REST_MS);
}

// On a narrow screen the week opens at today.
whenDrawn(() => {
  const today = document.querySelector(".week:not([data-scrolled]) th.today");
  if (!today) return;
  today.closest(".week").dataset.scrolled = "";
  today.closest(".scrolls").scrollLeft = today.offsetLeft - today.parentElement.cells[0].offsetWidth;
});

on("click", MARK, show);
on("pointerover", MARK, (mark, event) => soon(() => show(mark), event));
on("pointerover", "#mark-card", () => clearTimeout(timer));
on("pointerout", `${MARK}, #mark-card`, (_, event) => {
  soon(() => document.querySelector("#mark-card:popover-open")?.hidePopover(), event);
});
