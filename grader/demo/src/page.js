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
/** @typedef {{run: number, version: number, frame: Frame, controls: Control[], paused: boolean}} Update */

/** @type {{run: number | null, size: Point, palette: number[], takesAPhoto: boolean, recording: [Frame, number][] | null}} */
const data = JSON.parse(document.querySelector("#data")?.textContent ?? "");
const canvas = /** @type {HTMLCanvasElement} */ (document.querySelector("canvas"));
const bar = /** @type {HTMLElement} */ (document.querySelector("nav"));
const notice = /** @type {HTMLElement} */ (document.querySelector("#notice"));
const words = /** @type {HTMLElement} */ (document.querySelector("#words"));
const pausedSign = /** @type {HTMLElement} */ (document.querySelector("#paused"));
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
  const texts = scene.filter((shape) => shape.kind === "text");
  canvas.ariaLabel = texts.map(({ text }) => text).join("\n");
  // Smaller type labels parts of the picture, and means nothing away from them.
  words.textContent = texts.flatMap(({ size, ink, mono, text }) => (size > 28 || (mono && !ink) ? [text.trim()] : [])).join("\n");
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

/**
 * A control's buttons and its value. They are changed in place, so that one that is used keeps the keyboard's focus.
 * @param {Control} control
 */
function stepper({ name, keys }) {
  const [down, up] = keys.map((key, side) => {
    const element = button(key, "", () => void send(`${side ? "up" : "down"}/${name}`));
    element.ariaLabel = `${element.textContent} ${side ? "next" : "previous"} ${name}`;
    return element;
  });
  const [group, value] = [document.createElement("span"), document.createElement("output")];
  group.append(`${name} `, down, value, up);
  /** @param {Control} control */
  const show = ({ choices, chosen }) => {
    [down.ariaDisabled, up.ariaDisabled] = [chosen === 0, chosen === choices.length - 1].map(String);
    value.textContent = choices[chosen];
  };
  return { group, show };
}

/** @param {() => void} toggle */
function pauseButton(toggle) {
  const element = button(" ", "pause", toggle);
  /** @param {boolean} paused */
  const show = (paused) => {
    element.textContent = paused ? "Space play" : "Space pause";
    pausedSign.hidden = !paused;
  };
  return { element, show };
}

function photoButton() {
  const chooser = Object.assign(document.createElement("input"), { type: "file", accept: "image/*,.pgm,.ppm,.qoi" });
  chooser.onchange = () => chooser.files?.[0] && send("photo", chooser.files[0]);
  return button("o", "open a photo", () => chooser.click());
}

/**
 * Fills the bar, and returns what brings it up to date.
 * @param {Control[]} controls
 */
function makeControls(controls) {
  const steppers = controls.map(stepper);
  const pause = pauseButton(() => void send("pause"));
  bar.append(
    ...steppers.map(({ group }) => group),
    ...(data.takesAPhoto ? [photoButton()] : []),
    pause.element,
    button("r", "restart", () => void send("restart")),
    fullScreenButton(),
  );
  return (/** @type {Update} */ update) => {
    update.controls.forEach((control, place) => steppers[place].show(control));
    pause.show(update.paused);
  };
}

async function playLive() {
  const lost = "The demo has stopped. Start it again in the terminal.";
  let [version, shownControls] = [-1, ""];
  let showControls;
  for (;;) {
    /** @type {Update | null} */
    const update = await fetch(`frame/${version}/${[...pictures.keys()].join()}`)
      .then((answer) => answer.json())
      .catch(() => null);
    bar.inert = !update;
    if (!update) {
      notice.textContent = lost;
      version = -1;
      await sleep(1000);
      continue;
    }
    // Another demo has this port now, with controls and a title of its own.
    if (update.run !== data.run) return location.reload();
    if (notice.textContent === lost) notice.textContent = "";
    version = update.version;
    await load(update.frame);
    draw(update.frame.scene);
    const used = new Set(update.frame.scene.map((shape) => shape.kind === "picture" && shape.picture));
    [...pictures.keys()].filter((id) => !used.has(id)).forEach((id) => pictures.delete(id));
    const controls = JSON.stringify([update.controls, update.paused]);
    showControls ??= makeControls(update.controls);
    if (controls !== shownControls) showControls(update);
    shownControls = controls;
    await new Promise(requestAnimationFrame);
  }
}

/** @param {[Frame, number][]} recording */
async function playRecording(recording) {
  const slider = Object.assign(document.createElement("input"), { type: "range", max: String(recording.length - 1) });
  const position = document.createElement("output");
  const pause = pauseButton(() => go(at, !paused));
  let [at, paused, timer] = [0, false, 0];
  /**
   * @param {number} frame
   * @param {boolean} stays
   */
  function go(frame, stays) {
    [at, paused] = [(frame + recording.length) % recording.length, stays];
    draw(recording[at][0].scene);
    slider.value = String(at);
    const total = String(recording.length);
    position.textContent = `frame ${String(at + 1).padStart(total.length, "\u2007")} of ${total}`;
    pause.show(paused);
    clearTimeout(timer);
    if (!paused) timer = window.setTimeout(() => go(at + 1, false), recording[at][1]);
  }
  slider.ariaLabel = "position";
  slider.oninput = () => go(Number(slider.value), true);
  await Promise.all(recording.map(([frame]) => load(frame)));
  bar.append(
    "A recording",
    slider,
    position,
    pause.element,
    button("ArrowLeft", "back", () => go(at - 1, true)),
    button("ArrowRight", "forward", () => go(at + 1, true)),
    button("r", "restart", () => go(0, false)),
    fullScreenButton(),
  );
  go(0, false);
}

addEventListener("keydown", (event) => {
  const action = shortcuts.get(event.key.toLowerCase());
  if (!action || bar.inert || event.ctrlKey || event.metaKey || event.altKey) return;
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
