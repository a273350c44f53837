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

/** `own` is what the address of everything that the page may reach starts with. */
async function open(test, address, own = address) {
  const page = await browser.newPage({ viewport: { width: 1920, height: 1080 } });
  const faults = [];
  // Only ends a test that would otherwise hang.
  page.setDefaultTimeout(600_000);
  page.on("pageerror", (error) => faults.push(error.message));
  page.on("console", (message) => message.type() === "error" && faults.push(message.text()));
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

export async function openDemo(test, command) {
  const server = spawn(binary, ["demo", ...command.split(" ")], { ...options, stdio: ["ignore", "pipe", "inherit"] });
  const ended = once(server, "exit");
  try {
    const address = await new Promise((resolve, reject) => {
      createInterface(server.stdout).once("line", (line) => resolve(line.match(/http:\S+/)[0]));
      server.on("exit", (code) => reject(new Error(`the demo ended with ${code}`)));
    });
    return await open(test, address);
  } finally {
    // After the page's own hook, so that the page closes first. The server must be gone before its folder is.
    test.after(async () => {
      server.kill();
      await ended;
    });
  }
}

/** Waits until the words on a demo's canvas match `pattern`. */
export const waitForText = (page, pattern) =>
  page.waitForFunction((source) => new RegExp(source).test(document.querySelector("canvas").ariaLabel), pattern.source);

/** Keeps a picture of the page, if SCREENSHOTS names a folder. */
export async function screenshot(page, name, fullPage = false) {
  if (process.env.SCREENSHOTS) await page.screenshot({ path: join(process.env.SCREENSHOTS, `${name}.png`), fullPage });
}
