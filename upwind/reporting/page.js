// The time slider. The page arrives showing the end; this redraws the map as it was at any other time.
"use strict";

const PLAY_MS = 20000;
const TRAIL_S = 20;

const byId = (id) => document.getElementById(id);
const data = JSON.parse(byId("data").textContent);
const [slider, play] = [byId("slider"), byId("play")];
let frame = null;

function countUntil(layer, t) {
  let [low, high] = [0, layer.times.length];
  while (low < high) {
    const middle = (low + high) >> 1;
    if (layer.times[middle] <= t) low = middle + 1;
    else high = middle;
  }
  return low;
}

const latestIndex = (layer, t) => Math.max(countUntil(layer, t) - 1, 0);
const until = (layer, t) => layer.items.slice(0, countUntil(layer, t));
const line = (points) => (points.length ? `M${points.join(" ")}` : "");

function set(element, attributes) {
  for (const [name, value] of Object.entries(attributes)) element.setAttribute(name, value);
}

function point(holder, turn) {
  set(holder.querySelector("use"), { transform: `rotate(${turn ?? 0})` });
}

function place(marker, at) {
  set(marker, at ? { visibility: "visible", x: `${at.x}%`, y: `${at.y}%` } : { visibility: "hidden" });
  point(marker, at?.turn);
}

function show() {
  const share = slider.value / slider.max;
  const atEnd = share === 1;
  const index = latestIndex(data.moments, atEnd ? Infinity : data.span[0] + share * (data.span[1] - data.span[0]));
  const t = atEnd ? Infinity : data.moments.times[index];
  const { robot, wind, place: guess, time, says } = data.moments.items[index];

  const path = until(data.path, t);
  if (robot) path.push(`${robot.x} ${robot.y}`);
  set(byId("path"), { d: line(path) });
  set(byId("trail"), { d: atEnd ? "" : line(path.slice(latestIndex(data.path, t - TRAIL_S))) });
  document.querySelectorAll(".detections").forEach((dots, grade) => {
    set(dots, { d: until(data.detections[grade], t).map((at) => `M${at}h.001`).join("") });
  });
  for (const gust of document.querySelectorAll(".gust")) set(gust, { opacity: Number(gust.dataset.t <= t) });
  if (byId("belief")) set(byId("belief"), { href: data.beliefs.items[latestIndex(data.beliefs, t)] });
  place(byId("robot"), robot);
  place(byId("place"), guess);
  if (byId("label")) set(byId("label"), { opacity: Number(atEnd) });
  set(byId("radius"), guess ? { cx: guess.x, cy: guess.y, rx: guess.rx, ry: guess.ry } : { rx: 0, ry: 0 });
  if (byId("wind")) {
    point(byId("wind"), wind?.turn);
    byId("wind").querySelector("span").textContent = wind?.says ?? "not yet measured";
  }
  for (const cursor of document.querySelectorAll(".cursor")) set(cursor, { d: atEnd ? "" : `M${100 * share} 0V100` });
  byId("time").textContent = time;
  byId("says").textContent = says;
  set(slider, { "aria-valuetext": `${time}, ${says}` });
}

function pause() {
  cancelAnimationFrame(frame);
  frame = null;
  play.textContent = "Play";
}

function seek(share) {
  pause();
  slider.value = share * slider.max;
  show();
}

function start() {
  const began = performance.now() - ((slider.value / slider.max) % 1) * PLAY_MS;
  const advance = () => {
    const share = (performance.now() - began) / PLAY_MS;
    if (share >= 1) return seek(1);
    slider.value = share * slider.max;
    show();
    frame = requestAnimationFrame(advance);
  };
  play.textContent = "Pause";
  advance();
}

play.addEventListener("click", () => (frame === null ? start() : pause()));
slider.addEventListener("input", () => seek(slider.value / slider.max));
for (const chart of document.querySelectorAll(".chart .plot")) {
  chart.addEventListener("click", (event) => {
    const box = chart.getBoundingClientRect();
    seek((event.clientX - box.left) / box.width);
  });
}
addEventListener("beforeprint", () => seek(1));
byId("player").hidden = false;
show();
