"use strict";
// A phone shows no scroll bar, so a table that is cut off has to say so.
const boxes = new ResizeObserver((entries) => {
  for (const { target } of entries) {
    target.previousElementSibling.hidden = target.scrollWidth <= target.clientWidth;
  }
});
document.querySelectorAll(".scroll").forEach((box) => boxes.observe(box));
