// Keeps the page up to date: it asks for the same address again, and replaces the parts that have changed.
// Everything else works without a script.
"use strict";

const regions = (root) => [...root.querySelectorAll("[data-live]")];
const drawn = new Map(regions(document).map((region) => [region.id, region.outerHTML]));
const folded = new Map(); // whether each group is open, where the reader has chosen

function isInUse(region) {
  const selection = getSelection();
  return (
    region.querySelector(":popover-open") ||
    [...region.querySelectorAll("textarea")].some((field) => field.value !== "") ||
    (!selection.isCollapsed && region.contains(selection.anchorNode))
  );
}

// With no place, the log goes to its end.
function scrollLog(root, place) {
  const log = root.querySelector("#tail");
  log?.scrollTo(0, place ?? log.scrollHeight);
}

function replace(region, fresh) {
  const focused = region.contains(document.activeElement) ? document.activeElement : null;
  const identity = (e) => e.id || e.getAttribute("href") || e.name || e.parentElement.id;
  const log = region.querySelector("#tail");
  const isReadingBack = log && log.scrollTop + log.clientHeight < log.scrollHeight - 40;
  const place = isReadingBack ? log.scrollTop : undefined;
  drawn.set(fresh.id, fresh.outerHTML);
  for (const group of fresh.querySelectorAll("details[id]")) group.open = folded.get(group.id) ?? group.open;
  const twin =
    focused && [...fresh.querySelectorAll(focused.tagName)].find((e) => identity(e) === identity(focused));
  region.replaceWith(fresh);
  twin?.focus({ preventScroll: true });
  scrollLog(fresh, place);
}

async function refresh() {
  const headers = { "X-Shown-Diff": document.getElementById("diff")?.dataset.stamp ?? "" };
  const response = await fetch(location.href, { headers });
  if (!response.ok) return "Not up to date: reload to see why";
  for (const fresh of regions(new DOMParser().parseFromString(await response.text(), "text/html"))) {
    const region = document.getElementById(fresh.id);
    if (region && drawn.get(fresh.id) !== fresh.outerHTML && !isInUse(region)) replace(region, fresh);
  }
  return "";
}

// A page that is slow to draw is asked for less often.
async function keepRefreshing() {
  const shortest = document.querySelector("[data-slow]") ? 10000 : 1000;
  const connection = document.getElementById("connection");
  for (let trouble = "", took = 0; ; ) {
    const words = trouble || "Live";
    if (connection.textContent !== words) connection.textContent = words;
    connection.className = trouble ? "lost" : "live";
    await new Promise((resolve) => setTimeout(resolve, Math.max(shortest, 4 * took)));
    if (document.hidden) continue;
    const began = performance.now();
    trouble = await refresh().catch(() => "planwatchd web has stopped");
    took = Math.min(performance.now() - began, 2500);
  }
}

document.addEventListener("click", async ({ target }) => {
  const group = target.closest("details[id] > summary")?.parentElement;
  if (group) folded.set(group.id, !group.open);
  if (target.dataset.copy) {
    await navigator.clipboard.writeText(document.getElementById(target.dataset.copy).textContent);
    target.textContent = "Copied";
  }
});

document.addEventListener("keydown", (event) => {
  const isModified = event.ctrlKey || event.metaKey;
  if (event.target.form) {
    if (event.key === "Enter" && isModified) event.target.form.requestSubmit();
  } else if (!isModified && !event.altKey) {
    document.getElementById({ j: "next", k: "previous" }[event.key])?.click();
  }
});

// A second click would be refused, and its error would hide what the first one did.
document.addEventListener("submit", ({ target }) => {
  for (const button of target.querySelectorAll("button")) button.disabled = true;
});

// What an action said is shown once.
const address = new URL(location.href);
if (address.searchParams.has("notice")) {
  address.searchParams.delete("notice");
  history.replaceState(null, "", address);
}
scrollLog(document);
keepRefreshing();
