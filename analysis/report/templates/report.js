"use strict";

const all = (selector, within = document) => [...within.querySelectorAll(selector)];
const sleep = (ms) => new Promise((wake) => setTimeout(wake, ms));
const [LEAST_PAUSE_MS, MOST_PAUSE_MS] = [3000, 60000];

// Names an element in a way that outlasts an update of the page.
function keyOf(element, selector) {
  const holder = element.closest("[id]");
  return `${holder.id} ${all(selector, holder).indexOf(element)}`;
}

// Charts

const views = new Map(); // Each chart's zoom, and the traces that its reader has hidden.

// Plotly knows no CSS variables, so the theme's colours and font are looked up for it.
function themed(json) {
  const style = getComputedStyle(document.body);
  return JSON.parse(json, (key, value) => {
    const variable = /^(\w*color|family)$/.test(key) && /^var\((--[\w-]+)\)$/.exec(value);
    return variable ? style.getPropertyValue(variable[1]).trim() : value;
  });
}

async function draw(chart) {
  const key = keyOf(chart, ".chart");
  if (!views.has(key)) views.set(key, { zoom: {}, hidden: [] });
  const view = views.get(key);
  chart.figure ??= chart.querySelector("script").textContent;
  chart.stale = false;
  const { data, layout } = themed(chart.figure);
  for (const trace of data) if (view.hidden.includes(trace.name)) trace.visible = "legendonly";
  layout.height = chart.clientHeight;
  await Plotly.newPlot(chart, data, layout, { responsive: true, displayModeBar: false, showTips: false });
  // Zooming afterwards leaves the whole chart as what a double click returns to.
  if (Object.keys(view.zoom).length) await Plotly.relayout(chart, { ...view.zoom });
  chart.on("plotly_click", ({ points }) => visit(points.find((p) => p.customdata)?.customdata));
  chart.on("plotly_relayout", (change) => {
    const entries = Object.entries(change);
    if (entries.some(([name]) => /\.(auto)?range$/.test(name))) view.zoom = {};
    Object.assign(view.zoom, Object.fromEntries(entries.filter(([name]) => /\.range\[/.test(name))));
  });
  chart.on("plotly_restyle", () => {
    view.hidden = chart.data.filter((t) => t.visible === "legendonly").map((t) => t.name);
  });
  chart.dataset.drawn = "";
}

function isInView(element) {
  const { top, bottom } = element.getBoundingClientRect();
  return bottom > 0 && top < innerHeight;
}

// A chart is drawn when it is first shown, since Plotly cannot measure a hidden one. Those out
// of view are drawn one at a time, so that the page can be read meanwhile.
async function drawCharts() {
  const charts = all(".chart");
  for (const chart of [...charts.filter(isInView), ...charts]) {
    if (!isInView(chart)) await sleep(0);
    if (chart.stale !== false && chart.offsetParent) await draw(chart);
  }
}

// Finding one's way

function select(panel) {
  for (const other of all(":scope > .panel", panel.parentElement)) {
    other.hidden = other !== panel;
    for (const button of all(`[aria-controls="${other.id}"]`)) button.ariaPressed = other === panel;
  }
}

function reveal(id) {
  const target = id && document.getElementById(id);
  if (!target) return;
  for (let element = target; element; element = element.parentElement) {
    if (element.matches("details")) element.open = true;
    if (element.matches(".panel")) select(element);
  }
  drawCharts();
}

function visit(id) {
  if (!id) return;
  reveal(id);
  location.hash = id;
}

// Following a served run

// Returns a function that puts the reader back where they are now.
function rememberPlace() {
  const byKey = (selector, read) => new Map(all(selector).map((e) => [keyOf(e, selector), read(e)]));
  const open = byKey("details", (details) => details.open);
  const scrolled = byKey(".scroll", (box) => [box.scrollLeft, box.scrollTop]);
  const panels = all(".panel:not([hidden])").map((panel) => panel.id);
  // What lies above may grow, so the place is kept by the first thing in view, not by its offset.
  const landmarks = all("main [id]:not(svg *, .scroll *)")
    .filter((element) => element.checkVisibility())
    .map((element) => [element.id, element.getBoundingClientRect().top])
    .sort((a, b) => Math.abs(a[1]) - Math.abs(b[1]));
  const atTop = scrollY === 0;
  return () => {
    for (const details of all("details")) details.open = open.get(keyOf(details, "details")) ?? details.open;
    panels.map((id) => document.getElementById(id)).filter(Boolean).forEach(select);
    for (const box of all(".scroll")) {
      const offsets = scrolled.get(keyOf(box, ".scroll"));
      if (offsets?.some(Boolean)) box.scrollTo(...offsets);
    }
    const [id, top] = landmarks.find(([id]) => document.getElementById(id)?.checkVisibility());
    if (!atTop) scrollBy(0, document.getElementById(id).getBoundingClientRect().top - top);
  };
}

async function ask(address) {
  const reply = await fetch(address);
  if (!reply.ok) throw new Error(reply.statusText);
  return reply.text();
}

function replaceMain(html) {
  const restorePlace = rememberPlace();
  const charts = all(".chart[data-drawn]");
  const { body } = new DOMParser().parseFromString(html, "text/html");
  document.querySelector("main").replaceWith(body.querySelector("main"));
  document.body.dataset.version = body.dataset.version;
  charts.forEach((chart) => Plotly.purge(chart));
  restorePlace();
  drawCharts();
}

async function follow() {
  const { dataset } = document.body;
  // A page that is slow to make is made less often.
  let pause = 4 * performance.now();
  for (;;) {
    await sleep(Math.min(MOST_PAUSE_MS, Math.max(LEAST_PAUSE_MS, pause)));
    if (document.hidden) continue;
    const began = performance.now();
    try {
      if ((await ask("?version")) !== dataset.version) {
        const html = await ask(location.pathname);
        if (!document.querySelector(":active")) replaceMain(html); // Not in the middle of a drag.
      }
    } catch {
      const status = document.getElementById("status");
      Object.assign(status, { className: "badge rejected", textContent: "not updating: no answer from the server" });
      dataset.version = "";
    }
    pause = 4 * (performance.now() - began);
  }
}

document.addEventListener("click", ({ target }) => {
  reveal(target.closest("button")?.getAttribute("aria-controls") ?? target.closest("a")?.hash?.slice(1));
});
// Plotly would take a swipe for a zoom. A tap still reaches it, as a click.
document.addEventListener(
  "touchstart",
  (event) => event.target.closest(".chart") && event.stopPropagation(),
  { capture: true, passive: true },
);
matchMedia("(prefers-color-scheme: dark)").addEventListener("change", () => {
  for (const chart of all(".chart")) chart.stale = true;
  drawCharts();
});
addEventListener("hashchange", () => reveal(location.hash.slice(1)));
if (document.body.dataset.version) follow();
reveal(location.hash.slice(1));
drawCharts();
