// The page reads well without this: it adds the filter and the zoom, and unfolds it for print.
"use strict";
document.documentElement.classList.add("js");

const filter = document.getElementById("filter");
filter?.addEventListener("input", () => {
  const words = filter.value.toLowerCase().split(/\s+/).filter(Boolean);
  let matches = 0;
  for (const group of document.querySelectorAll(".group")) {
    const text = group.textContent.toLowerCase();
    group.hidden = !words.every((word) => text.includes(word));
    matches += !group.hidden;
  }
  document.getElementById("matches").value = words.length ? `Groups that match: ${matches}` : "";
});

const flame = document.querySelector(".flame");
flame?.addEventListener("click", ({ target }) => {
  const box = target === flame ? flame.firstElementChild : target;
  flame.style.setProperty("--from", box.style.getPropertyValue("--x"));
  flame.style.setProperty("--span", box.style.getPropertyValue("--w"));
});

addEventListener("beforeprint", () => {
  for (const group of document.querySelectorAll(".group, .part, .targets")) group.open = true;
});
