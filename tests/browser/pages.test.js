// Every demo and every report page, driven as a lecturer or a student would.

import assert from "node:assert/strict";
import { cpSync, mkdirSync, readFileSync, readdirSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { test } from "node:test";

import { openDemo, openFile, parlab, repository, scratch, screenshot, waitForText } from "./support.js";

const canvasText = (page) => page.getAttribute("canvas", "aria-label");

test("race runs on the CPU, shows no simulator as a GPU, and takes its keys", async (t) => {
  const page = await openDemo(t, "race");
  await waitForText(page, /8,192 bodies[^]*steps\/s[^]*steps\/s[^]*No GPU is in use/);
  await page.keyboard.press("ArrowLeft");
  await waitForText(page, /4,096 bodies[^]*rayon[^]*(lap 1, step ([4-9]\d\d|\d,)|lap [2-9])/);
  await screenshot(page, "race");
  await page.keyboard.press("Space");
  await page.getByRole("button", { name: "Space play" }).waitFor();
  // The page asks for what is newer than its version. The server answers with that same version only if it had no
  // new frame for as long as it lets a page wait.
  await page.waitForResponse(async (response) => {
    const version = response.url().match(/\/frame\/(\d+)\//)?.[1];
    return version !== undefined && (await response.json()).version === Number(version);
  });
});

test("sobel shares the rows among threads, and takes a dropped photograph", async (t) => {
  const page = await openDemo(t, "sobel");
  const rowsAddUpTo = (height) =>
    page.waitForFunction((height) => {
      const rows = [...(document.querySelector("canvas").ariaLabel ?? "").matchAll(/(\d+) rows?/g)].map((found) => +found[1]);
      return rows.filter(Boolean).length > 1 && rows.reduce((a, b) => a + b) === height;
    }, height);
  await page.getByRole("button", { name: "→" }).click();
  await rowsAddUpTo(780);
  await screenshot(page, "sobel");
  const dataTransfer = await page.evaluateHandle(() => {
    const dropped = new DataTransfer();
    dropped.items.add(new File(["P5 117 30 255\n", new Uint8Array(117 * 30).map((_, at) => at)], "wide.pgm"));
    return dropped;
  });
  await page.dispatchEvent("canvas", "drop", { dataTransfer });
  await rowsAddUpTo(300);
});

test("amdahl measures each serial share beside the law", async (t) => {
  const page = await openDemo(t, "amdahl");
  for (const share of [0, 5, 10, 20]) {
    if (share) await page.keyboard.press("ArrowRight");
    await waitForText(page, new RegExp(`\\n${share}% of the job[^]*measured\\n[\\d.]+x`));
  }
  assert.match(await canvasText(page), /endless threads\n5.00x/);
  await screenshot(page, "amdahl");
});

test("butterfly's runs agree at first, and then part", async (t) => {
  const page = await openDemo(t, "butterfly");
  await page.keyboard.press("r");
  await waitForText(page, /Apart by [\d.]+e-[4-8]/);
  await waitForText(page, /They parted at step/);
  await screenshot(page, "butterfly");
});

test("warp shows sectors, banks and divergence as the stride changes", async (t) => {
  const page = await openDemo(t, "warp");
  const press = async (key, pattern) => {
    await page.keyboard.press(key);
    await waitForText(page, pattern);
  };
  await waitForText(page, /stride 1\n[^]*\n4 sectors/);
  await press("ArrowUp", /stride 2\n[^]*\n8 sectors/);
  await screenshot(page, "warp-sectors");
  await press("ArrowRight", /Writes shared memory\n2 passes/);
  await screenshot(page, "warp-banks");
  await press("ArrowRight", /16 of 32 threads\ndivergence/);
  await screenshot(page, "warp-divergence");
});

test("warp steps through a solution's own kernel", async (t) => {
  await waitForText(await openDemo(t, "warp --solution shared-tiles"), /Reads global memory[^]*Solution: 02-shared-tiles/);
});

test("waves advance, and start again with one slit", async (t) => {
  const page = await openDemo(t, "waves");
  await waitForText(page, process.env.SCREENSHOTS ? /Step (1,[2-9]|[2-9],)/ : /Step [\d,]{3}/);
  await screenshot(page, "waves");
  await page.keyboard.press("ArrowDown");
  await page.waitForFunction(() => document.querySelectorAll("output")[1].textContent === "1");
});

test("a student's crash is shown on the page, as text", async (t) => {
  const page = await openDemo(t, "sobel --solution stub");
  await waitForText(page, /The solution stopped[^]*todo!/);
});

test("a recording plays with no server, and names its machine", async (t) => {
  parlab("demo race --export slides --seconds 2");
  assert.equal(readFileSync(join(scratch, "slides/race.gif"), "latin1").slice(0, 6), "GIF89a");
  const page = await openFile(t, "slides/race.html");
  await waitForText(page, /Computed on .* cores?, /);
  await page.keyboard.press("ArrowRight");
  const stepped = await canvasText(page);
  await page.keyboard.press("ArrowLeft");
  assert.notEqual(await canvasText(page), stepped);
});

test("the pages of check, grade, diverge, profile and a class show their plots", async (t) => {
  for (const [student, solution] of [["s1", "solution/01-plain"], ["s2", "mistakes/seams"]]) {
    mkdirSync(join(scratch, "class", student), { recursive: true });
    cpSync(repository(`labs/sobel/${solution}/cpu.rs`), join(scratch, "class", student, "cpu.rs"));
  }
  parlab("check sobel --solution seams --out wrong", 1);
  parlab("grade nbody --solution plain --correctness-only --seed 1 --out graded");
  parlab("diverge nbody --steps 100 --out diverged");
  parlab("profile sobel --solution plain --html profile.html");
  writeFileSync(join(scratch, "course.toml"), "format = 1\nseed = 1\n");
  parlab("class grade class --course course.toml --lab sobel --track cpu --correctness-only --out results");
  const pages = readdirSync(scratch, { recursive: true }).filter((path) => /^(?!slides).*\.html$/.test(path));
  assert.ok(pages.length >= 7, pages.join());
  for (const path of pages) {
    const page = await openFile(t, path);
    for (const summary of await page.locator("summary").all()) await summary.click();
    assert.ok(await page.locator("h1").isVisible(), path);
    assert.ok(await page.evaluate(() => [...document.images].every((image) => image.naturalWidth > 0)), path);
    assert.ok(await page.evaluate(() => document.documentElement.scrollWidth <= innerWidth), path);
    assert.ok(/feedback|review|students/.test(path) || (await page.locator("svg, img").count()) > 0, path);
    await screenshot(page, path.replaceAll("/", "-"), true);
  }
});
