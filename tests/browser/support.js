// The real binary, and a headless Chromium whose pages may log no error and reach nothing but their own server.

import assert from "node:assert/strict";
import { execFileSync, spawn, spawnSync } from "node:child_process";
import { once } from "node:events";
import { mkdtempSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { createInterface } from "node:readline";
import { after } from "node:test";
import { fileURLToPath } from "node:url";

import { chromium } from "playwright-core";

export const repository = (path) => fileURLToPath(new URL(`../../${path}`, import.meta.url));
export const scratch = mkdtempSync(join(tmpdir(), "parlab-"));
const binary = process.env.PARLAB ?? repository("target/debug/parlab");
const options = {
  cwd: scratch,
  env: { ...process.env, PARLAB_CACHE: repository("target/tmp/cache"), CUDA_VISIBLE_DEVICES: "" },
};
const browser = await chromium.launch({ executablePath: execFileSync("which", ["chromium"]).toString().trim() });
after(async () => {
  await browser.close();
  rmSync(scratch, { recursive: true });
});

export function parlab(command, code = 0) {
  const ran = spawnSync(binary, command.split(" "), { ...options, encoding: "utf8" });
  assert.equal(ran.status, code, ran.stdout + ran.stderr);
}

/** `own` is what the address of everything that the page may reach starts with. `expected` matches errors that are no fault. */
async function open(test, address, own = address, expected = undefined) {
  const page = await browser.newPage({ viewport: { width: 1920, height: 1080 } });
  const faults = [];
  // Only ends a test that would otherwise hang.
  page.setDefaultTimeout(600_000);
  page.on("pageerror", (error) => faults.push(error.message));
  page.on("console", (message) => message.type() === "error" && !expected?.test(message.text()) && faults.push(message.text()));
  page.on("request", (request) => {
    if (![own, "data:"].some((start) => request.url().startsWith(start))) faults.push(request.url());
  });
  test.after(async () => {
    await page.close();
    assert.deepEqual(faults, []);
  });
  await page.goto(address);
  return page;
}

export const openFile = (test, path) => open(test, `file://${join(scratch, path)}`, `file://${scratch}/`);

/** Starts a demo, which runs until `stop`. */
export function startDemo(command) {
  const server = spawn(binary, ["demo", ...command.split(" ")], { ...options, stdio: ["ignore", "pipe", "inherit"] });
  const ended = once(server, "exit");
  const address = new Promise((resolve, reject) => {
    createInterface(server.stdout).once("line", (line) => resolve(line.match(/http:\S+/)[0]));
    server.on("exit", (code) => reject(new Error(`the demo ended with ${code}`)));
  });
  const stop = async () => {
    server.kill();
    await ended;
  };
  return { address, stop };
}

/** A page whose server may go away. */
export const openAddress = (test, address) => open(test, address, address, /net::ERR_/);

export async function openDemo(test, command) {
  const demo = startDemo(command);
  try {
    return await open(test, await demo.address);
  } finally {
    // After the page's own hook, so that the page closes first. The server must be gone before its folder is.
    test.after(demo.stop);
  }
}

/** Waits until the words on a demo's canvas match `pattern`. */
export const waitForText = (page, pattern) =>
  page.waitForFunction((source) => new RegExp(source).test(document.querySelector("canvas").ariaLabel), pattern.source);

/** Keeps a picture of the page, if SCREENSHOTS names a folder. */
export async function screenshot(page, name, fullPage = false) {
  if (process.env.SCREENSHOTS) await page.screenshot({ path: join(process.env.SCREENSHOTS, `${name}.png`), fullPage });
}

const SCREENS = { phone: [390, 844], laptop: [1280, 720], projector: [1920, 1080] };

/** Calls `check` with the page at each screen's size, and leaves it at a projector's. */
export async function onEachScreen(page, name, check) {
  for (const [screen, [width, height]] of Object.entries(SCREENS)) {
    await page.setViewportSize({ width, height });
    await screenshot(page, `${name}-${screen}`, true);
    await check(`${name} on a ${screen}`, screen);
  }
}

/** What stands in the way of reading a page. It runs in the browser. */
function obstacles() {
  const found = new Set();
  if (document.documentElement.scrollWidth > innerWidth) found.add("the page is wider than the screen");
  if (![...document.images].every((image) => image.naturalWidth > 0)) found.add("a picture is missing");
  const texts = document.createTreeWalker(document.body, NodeFilter.SHOW_TEXT);
  while (texts.nextNode()) {
    const [text, element] = [texts.currentNode.data.trim(), texts.currentNode.parentElement];
    const box = element.getBoundingClientRect();
    if (!text || !box.width) continue;
    const plot = element.closest("svg");
    const scale = plot ? plot.getBoundingClientRect().width / plot.viewBox.baseVal.width : 1;
    if (parseFloat(getComputedStyle(element).fontSize) * scale < 11) found.add(`too small: ${text}`);
    const frame = plot?.getBoundingClientRect();
    if (frame && (box.left < frame.left - 1 || box.right > frame.right + 1)) found.add(`cut off: ${text}`);
    if (text.includes("`") && !element.closest("pre, .code")) found.add(`a backtick: ${text}`);
  }
  return [...found];
}

/** With everything unfolded, the page fits each screen, and its words can be read there. */
export async function assertReadable(page, name) {
  await page.evaluate(() => document.querySelectorAll("details").forEach((details) => (details.open = true)));
  await onEachScreen(page, name, async (where) => assert.deepEqual(await page.evaluate(obstacles), [], where));
}
