// Draws a demo's scenes, live from the server or from the recording in the page. scene.rs defines the shapes.

/** @typedef {[number, number]} Point */
/** @typedef {[number, number, number, number]} Area */
/**
 * @typedef {{kind: "block", area: Area, ink: number}
 *   | {kind: "dot", at: Point, radius: number, ink: number}
 *   | {kind: "line", points: Point[], width: number, ink: number}
 *   | {kind: "text", at: Point, size: number, ink: number, align: CanvasTextAlign, mono: boolean, text: string}
 *   | {kind: "picture", area: Area, rows: Point, picture: number}} Shape
 */
/** @typedef {{scene: Shape[], pictures: Record<string, string>}} Frame */
/** @typedef {{name: string, choices: string[], chosen: number, keys: [string, string]}} Control */
/** @typedef {{version: number, frame: Frame, controls: Control[], paused: boolean}} Update */

/** @type {{size: Point, palette: number[], takesAPhoto: boolean, recording: [Frame, number][] | null}} */
const data = JSON.parse(document.querySelector("#data")?.textContent ?? "");
const canvas = /** @type {HTMLCanvasElement} */ (document.querySelector("canvas"));
const bar = /** @type {HTMLElement} */ (document.querySelector("nav"));
const notice = /** @type {HTMLElement} */ (document.querySelector("#notice"));
const pen = /** @type {CanvasRenderingContext2D} */ (canvas.getContext("2d"));
/** @type {Map<number, HTMLImageElement>} */
const pictures = new Map();
/** @type {Map<string, () => void>} */
const shortcuts = new Map();
/** @type {Record<string, string>} */
const KEY_SIGNS = { ArrowLeft: "←", ArrowRight: "→", ArrowDown: "↓", ArrowUp: "↑", " ": "Space" };

/** @param {number} milliseconds */
const sleep = (milliseconds) => new Promise((wake) => setTimeout(wake, milliseconds));

/** @param {number} ink */
const colour = (ink) => `rgb(${data.palette.slice(3 * ink, 3 * ink + 3).join()})`;

/** @param {Frame} frame */
async function load(frame) {
  const decoding = Object.entries(frame.pictures).map(([id, source]) => {
    const image = new Image();
    image.src = source;
    pictures.set(Number(id), image);
    return image.decode();
  });
  await Promise.allSettled(decoding);
}

/** @param {Shape} shape */
function drawShape(shape) {
  if (shape.kind === "picture") {
    const [[left, top, width, height], [from, to]] = [shape.area, shape.rows];
    const image = pictures.get(shape.picture);
    if (!image?.height) return;
    const [y, end] = [from, to].map((row) => Math.round(top + (row * height) / image.height));
    pen.drawImage(image, 0, from, image.width, to - from, left, y, width, end - y);
    return;
  }
  pen.fillStyle = pen.strokeStyle = colour(shape.ink);
  pen.beginPath();
  if (shape.kind === "block") {
    pen.fillRect(...shape.area);
  } else if (shape.kind === "dot") {
    pen.arc(...shape.at, shape.radius, 0, 2 * Math.PI);
    pen.fill();
  } else if (shape.kind === "line") {
    shape.points.forEach((point) => pen.lineTo(...point));
    pen.lineWidth = shape.width;
    pen.stroke();
  } else {
    const family = shape.mono ? '"DejaVu Sans Mono", Menlo, monospace' : '"DejaVu Sans", Verdana, sans-serif';
    pen.font = `${shape.size}px ${family}`;
    pen.textAlign = shape.align;
    pen.fillText(shape.text, ...shape.at);
  }
}

/** @param {Shape[]} scene */
function draw(scene) {
  pen.clearRect(0, 0, ...data.size);
  pen.lineCap = pen.lineJoin = "round";
  scene.forEach(drawShape);
  canvas.ariaLabel = scene.flatMap((shape) => (shape.kind === "text" ? [shape.text] : [])).join("\n");
}

/**
 * A button that its key presses too.
 * @param {string} key
 * @param {string} label
 * @param {() => void} action
 */
function button(key, label, action) {
  const element = document.createElement("button");
  element.textContent = `${KEY_SIGNS[key] ?? key.toUpperCase()} ${label}`.trim();
  element.onclick = action;
  shortcuts.set(key.toLowerCase(), () => element.click());
  return element;
}

function fullScreenButton() {
  const toggle = () => (document.fullscreenElement ? document.exitFullscreen() : document.body.requestFullscreen());
  return button("f", "full screen", () => void toggle().catch(() => {}));
}

/**
 * @param {string} path
 * @param {BodyInit} [body]
 */
async function send(path, body) {
  const answer = await fetch(path, { method: "POST", body }).catch(() => null);
  const refusal = answer?.ok ? "" : ((await answer?.text()) ?? "The server did not take that.");
  notice.textContent = refusal;
  if (refusal) setTimeout(() => notice.textContent === refusal && (notice.textContent = ""), 6000);
}

/** @param {Control} control */
function stepper({ name, choices, chosen, keys }) {
  const [down, up] = keys.map((key, side) => button(key, "", () => void send(`${side ? "up" : "down"}/${name}`)));
  [down.disabled, up.disabled] = [chosen === 0, chosen === choices.length - 1];
  const [group, value] = [document.createElement("span"), document.createElement("output")];
  value.textContent = choices[chosen];
  group.append(`${name} `, down, value, up);
  return group;
}

function photoButton() {
  const chooser = Object.assign(document.createElement("input"), { type: "file", accept: "image/*,.pgm" });
  chooser.onchange = () => chooser.files?.[0] && send("photo", chooser.files[0]);
  return button("o", "open a photo", () => chooser.click());
}

/** @param {Update} update */
function showControls({ controls, paused }) {
  bar.replaceChildren(
    ...controls.map(stepper),
    ...(data.takesAPhoto ? [photoButton()] : []),
    button(" ", paused ? "play" : "pause", () => void send("pause")),
    button("r", "restart", () => void send("restart")),
    fullScreenButton(),
  );
}

async function playLive() {
  const lost = "The demo has stopped. Start it again in the terminal.";
  let [version, shownControls] = [-1, ""];
  for (;;) {
    /** @type {Update | null} */
    const update = await fetch(`frame/${version}/${[...pictures.keys()].join()}`)
      .then((answer) => answer.json())
      .catch(() => null);
    if (!update) {
      notice.textContent = lost;
      [version, shownControls] = [-1, ""];
      pictures.clear();
      await sleep(1000);
      continue;
    }
    if (notice.textContent === lost) notice.textContent = "";
    version = update.version;
    await load(update.frame);
    draw(update.frame.scene);
    const used = new Set(update.frame.scene.map((shape) => shape.kind === "picture" && shape.picture));
    [...pictures.keys()].filter((id) => !used.has(id)).forEach((id) => pictures.delete(id));
    const controls = JSON.stringify([update.controls, update.paused]);
    if (controls !== shownControls) showControls(update);
    shownControls = controls;
    await new Promise(requestAnimationFrame);
  }
}

/** @param {[Frame, number][]} recording */
async function playRecording(recording) {
  let [at, paused] = [0, false];
  /** @param {number} frame */
  const go = (frame) => draw(recording[(at = (frame + recording.length) % recording.length)][0].scene);
  /** @param {number} by */
  const step = (by) => () => {
    paused = true;
    go(at + by);
  };
  await Promise.all(recording.map(([frame]) => load(frame)));
  bar.append(
    "A recording",
    button(" ", "play or pause", () => (paused = !paused)),
    button("ArrowLeft", "back", step(-1)),
    button("ArrowRight", "forward", step(1)),
    button("r", "restart", () => go(0)),
    fullScreenButton(),
  );
  go(0);
  for (;;) {
    await sleep(recording[at][1]);
    if (!paused) go(at + 1);
  }
}

addEventListener("keydown", (event) => {
  const action = shortcuts.get(event.key.toLowerCase());
  if (!action || event.ctrlKey || event.metaKey || event.altKey) return;
  event.preventDefault();
  action();
});
addEventListener("dragover", (event) => event.preventDefault());
addEventListener("drop", (event) => {
  event.preventDefault();
  const file = event.dataTransfer?.files[0];
  if (file && data.takesAPhoto) void send("photo", file);
});
[canvas.width, canvas.height] = data.size;
void (data.recording ? playRecording(data.recording) : playLive());
