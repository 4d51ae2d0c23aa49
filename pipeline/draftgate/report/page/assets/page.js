// Comforts for a page that reads well without them. Text from the report only ever goes in as text.
"use strict";

const byId = (id) => document.getElementById(id);

function element(tag, className = "", text = "") {
  const made = document.createElement(tag);
  if (className) made.className = className;
  made.textContent = text;
  return made;
}

function addCopyButton(block) {
  const button = element("button", "", "Copy");
  button.setAttribute("aria-live", "polite");
  button.addEventListener("click", async () => {
    try {
      await navigator.clipboard.writeText(block.textContent);
      button.textContent = "Copied";
    } catch {
      getSelection().selectAllChildren(block);
      button.textContent = "Selected";
    }
  });
  button.addEventListener("blur", () => (button.textContent = "Copy"));
  const wrapper = element("div", "copy");
  block.replaceWith(wrapper);
  wrapper.append(block, button);
}

// A link may lead into something collapsed.
function openLinkTarget(event) {
  const link = event.target.closest('a[href^="#"]');
  const target = link && byId(link.hash.slice(1));
  if (!target) return;
  if (target.matches("li")) target.querySelector("details")?.setAttribute("open", "");
  for (let part = target; part; part = part.parentElement) {
    if (part.matches("details")) part.open = true;
  }
}

function markCurrentSection() {
  const links = [...document.querySelectorAll("nav a")];
  const hasBegun = (link) => byId(link.hash.slice(1)).getBoundingClientRect().top < innerHeight / 3;
  const current = links.findLast(hasBegun) ?? links[0];
  for (const link of links) link.ariaCurrent = link === current ? "location" : null;
  // On a phone the links are one row, which scrolls.
  const bar = current.parentElement;
  bar.scrollLeft = current.offsetLeft - (bar.clientWidth - current.offsetWidth) / 2;
}

document.querySelectorAll(".copyable").forEach(addCopyButton);
document.addEventListener("click", openLinkTarget);
document.addEventListener("scroll", markCurrentSection, { passive: true });
markCurrentSection();
