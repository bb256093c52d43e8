"use strict";

const all = (selector, within = document) => [...within.querySelectorAll(selector)];
const sleep = (ms) => new Promise((wake) => setTimeout(wake, ms));

// A chart is drawn when it is first shown, since Plotly cannot measure a hidden one, and one at
// a time, so that the top of the page can be read meanwhile.
async function drawCharts() {
  for (const chart of all(".chart:has(script)")) {
    await sleep(0);
    const figure = chart.querySelector("script");
    if (!figure || !chart.offsetParent) continue;
    figure.remove();
    const { data, layout } = JSON.parse(figure.textContent);
    const config = { responsive: true, displayModeBar: false };
    await Plotly.newPlot(chart, data, layout, config);
    chart.on("plotly_click", ({ points }) => visit(points.find((p) => p.customdata)?.customdata));
    chart.dataset.drawn = "";
  }
}

function reveal(id) {
  const target = id && document.getElementById(id);
  if (!target) return null;
  if (target.matches("details")) target.open = true;
  if (target.matches("[role=tabpanel]")) {
    const tabs = target.parentElement;
    for (const panel of all(":scope > [role=tabpanel]", tabs)) panel.hidden = panel !== target;
    for (const tab of all("[role=tab]", tabs)) {
      tab.setAttribute("aria-selected", tab.getAttribute("aria-controls") === id);
    }
    for (const select of all("select", tabs)) select.value = id;
    drawCharts();
  }
  return target;
}

function visit(id) {
  reveal(id)?.scrollIntoView({ block: "nearest" });
}

// A served page reloads when the run has moved on, and keeps what the reader had open.
async function follow(version) {
  const key = `open ${location.pathname}`;
  JSON.parse(sessionStorage.getItem(key) ?? "[]").forEach(reveal);
  const pause = Math.max(3000, 4 * performance.now());
  for (;;) {
    await sleep(pause);
    const reply = document.hidden ? null : await fetch("?version").catch(() => null);
    if (reply?.ok && (await reply.text()) !== version) break;
  }
  const open = all("details[open], [role=tabpanel]:not([hidden])").map((element) => element.id);
  sessionStorage.setItem(key, JSON.stringify(open));
  location.reload();
}

document.addEventListener("click", ({ target }) => {
  reveal(target.getAttribute("aria-controls") ?? target.closest("a")?.hash?.slice(1));
});
document.addEventListener("change", ({ target }) => reveal(target.value));
if (document.body.dataset.version) follow(document.body.dataset.version);
reveal(location.hash.slice(1));
drawCharts();
