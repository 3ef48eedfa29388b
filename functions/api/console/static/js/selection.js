// Which rows are ticked. It outlasts a reload of the list.

import { all, on, say, whenDrawn } from "./page.js";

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

// The sources of jobs are known only once the list has been read.
whenDrawn(() => {
  const filter = document.querySelector("#filters [name=source]");
  for (const source of filter ? all("#job-sources option") : []) {
    if (![...filter.options].some((known) => known.value === source.value)) filter.append(source);
  }
});
