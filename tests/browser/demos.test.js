// Every demo, driven as a lecturer would.

import assert from "node:assert/strict";
import { cpSync, readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { test } from "node:test";

import { onEachScreen, openAddress, openDemo, openFile, parlab, repository, scratch, startDemo, waitForText } from "./support.js";

const canvasText = (page) => page.getAttribute("canvas", "aria-label");
const step = async (page) => Number((await canvasText(page)).match(/Step ([\d,]+)/)[1].replaceAll(",", ""));
const nextFrame = async (page) =>
  page.waitForFunction((shown) => document.querySelector("canvas").ariaLabel !== shown, await canvasText(page));

/** Every control is on each screen, and a phone repeats the picture's words in type that can be read. */
const assertFits = (page, name) =>
  onEachScreen(page, name, async (where, screen) => {
    const isOutside = (all) => all.map((one) => one.getBoundingClientRect()).some((box) => box.right > innerWidth || box.bottom > innerHeight);
    assert.ok(!(await page.locator("nav > *, canvas").evaluateAll(isOutside)), where);
    assert.equal(await page.locator("#words").isVisible(), screen === "phone", where);
  });

test("race runs on the CPU, shows no simulator as a GPU, and takes its keys", async (t) => {
  const page = await openDemo(t, "race");
  await waitForText(page, /8,192 bodies[^]*steps\/s[^]*steps\/s[^]*No GPU is in use/);
  await page.keyboard.press("ArrowLeft");
  await waitForText(page, /4,096 bodies[^]*rayon[^]*(lap 1, step ([4-9]\d\d|\d,)|lap [2-9])/);
  await assertFits(page, "race");
  await page.keyboard.press("Space");
  await page.getByRole("button", { name: "Space play" }).waitFor();
  assert.ok(await page.getByText("Paused").isVisible());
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
  await assertFits(page, "sobel");
  const dataTransfer = await page.evaluateHandle(() => {
    const dropped = new DataTransfer();
    dropped.items.add(new File(["P5 117 30 255\n", new Uint8Array(117 * 30).map((_, at) => at)], "wide.pgm"));
    return dropped;
  });
  await page.dispatchEvent("canvas", "drop", { dataTransfer });
  await rowsAddUpTo(300);
});

test("amdahl measures each serial share beside the law, and R clears what it has measured", async (t) => {
  const page = await openDemo(t, "amdahl");
  for (const share of [0, 5, 10, 20]) {
    if (share) await page.keyboard.press("ArrowRight");
    await waitForText(page, new RegExp(`\\n${share}% of the job[^]*measured\\n[\\d.]+x`));
  }
  assert.match(await canvasText(page), /endless threads\n5.00x[^]*4 shares measured/);
  await assertFits(page, "amdahl");
  await page.keyboard.press("r");
  await waitForText(page, /\n20% of the job[^]*1 share measured/);
});

test("butterfly's runs agree at first, and then part", async (t) => {
  const page = await openDemo(t, "butterfly");
  await page.keyboard.press("r");
  await waitForText(page, /Apart by [\d.]+e-[4-8]/);
  await waitForText(page, /They parted at step/);
  await assertFits(page, "butterfly");
});

test("warp shows sectors, banks and divergence as the stride changes, and R takes it back", async (t) => {
  const page = await openDemo(t, "warp");
  const press = async (key, pattern) => {
    await page.keyboard.press(key);
    await waitForText(page, pattern);
  };
  await waitForText(page, /stride 1\n[^]*\n4 sectors/);
  await press("ArrowUp", /stride 2\n[^]*\n8 sectors/);
  await assertFits(page, "warp-sectors");
  await press("ArrowRight", /Line 5 writes shared memory\n2 passes/);
  await assertFits(page, "warp-banks");
  await press("ArrowRight", /16 of 32 threads\ndivergence/);
  await assertFits(page, "warp-divergence");

  // A control keeps the focus while it is used, also at the end of its choices.
  const next = page.getByRole("button", { name: "next step" });
  await next.focus();
  for (const words of [/Line 8 writes/, /Line 10 reads/, /Line 10 writes[^]*16 of 32/]) await press("Enter", words);
  await page.getByText("6 of 6").waitFor();
  assert.ok(await next.evaluate((button) => button === document.activeElement && button.ariaDisabled === "true"));
  await press("ArrowUp", /stride 3\n[^]*24 of 32/);
  await press("ArrowUp", /stride 4\n[^]*No thread runs line 10/);
  await assertFits(page, "warp-skipped");
  await press("r", /stride 4\n[^]*Line 4 reads global memory/);
});

test("a tab that is left open takes up the next demo on its port, with that one's controls", async (t) => {
  const first = startDemo("warp");
  t.after(first.stop);
  const address = await first.address;
  const page = await openAddress(t, address);
  await waitForText(page, /One warp/);
  await first.stop();
  await page.getByText("The demo has stopped").waitFor();
  assert.ok(await page.locator("nav").evaluate((bar) => bar.inert));
  t.after(startDemo(`sobel --port ${new URL(address).port}`).stop);
  await page.getByRole("button", { name: "open a photo" }).waitFor();
  assert.equal(await page.title(), "parlab demo: sobel");
  assert.doesNotMatch(await page.locator("nav").innerText(), /stride/);
});

test("warp steps through a solution's own kernel", async (t) => {
  await waitForText(await openDemo(t, "warp --solution shared-tiles"), /reads global memory[^]*Solution: 02-shared-tiles/);
});

test("waves carry on when their speed changes, and their slits stay when their period does", async (t) => {
  const page = await openDemo(t, "waves");
  // The lengths of the wall's pieces, which are the only white in their column of pixels.
  const wall = () =>
    page.locator("canvas").evaluate((canvas) => {
      const column = canvas.getContext("2d").getImageData(561, 190, 1, 750).data;
      return Array.from({ length: 750 }, (_, y) => Number(column.slice(4 * y, 4 * y + 3).every((level) => level === 255))).join("").match(/1+/g).map((piece) => piece.length);
    });
  await waitForText(page, process.env.SCREENSHOTS ? /Step (1,[2-9]|[2-9],)/ : /Step [\d,]{3}/);
  await assertFits(page, "waves");
  await page.keyboard.press("Space");
  await page.getByText("Paused").waitFor();
  const before = await step(page);
  await page.keyboard.press("z");
  await page.waitForFunction(() => document.querySelectorAll("output")[2].textContent === "1");
  await page.keyboard.press("Space");
  await nextFrame(page);
  assert.ok((await step(page)) > before);

  const two = await wall();
  assert.equal(two.length, 3);
  await page.keyboard.press("ArrowRight");
  await page.getByText("40", { exact: true }).waitFor();
  await nextFrame(page);
  // The pixels at the end of a piece take on the colour of the wave beside them.
  (await wall()).forEach((length, piece) => assert.ok(Math.abs(length - two[piece]) < 6, `${length} for ${two[piece]}`));
  await page.keyboard.press("ArrowDown");
  await waitForText(page, /The single slit/);
  assert.equal((await wall()).length, 2);
});

test("a student's crash is shown on the page, and R runs the file as it is now", async (t) => {
  const file = join(scratch, "mine/cpu.rs");
  cpSync(repository("labs/sobel/stub/cpu.rs"), file);
  const page = await openDemo(t, "sobel --dir mine");
  await waitForText(page, /The solution stopped[^]*todo!/);
  writeFileSync(file, "pub fn sobel(<b>");
  await page.keyboard.press("r");
  await waitForText(page, /The solution cannot start[^]*cpu.rs/);
  await assertFits(page, "failure");
  cpSync(repository("labs/sobel/solution/01-plain/cpu.rs"), file);
  await page.keyboard.press("r");
  await waitForText(page, /Who computes which rows/);
});

test("a recording plays with no server, names its machine, and shows where it is", async (t) => {
  parlab("demo warp --export slides --seconds 1");
  assert.equal(readFileSync(join(scratch, "slides/warp.gif"), "latin1").slice(0, 6), "GIF89a");
  const page = await openFile(t, "slides/warp.html");
  await waitForText(page, /Computed on .* cores?, /);
  await page.getByLabel("position").fill("1");
  assert.ok(await page.getByText("Paused").isVisible());
  for (const [key, frame, words] of [["ArrowLeft", 1, /stride 1\n[^]*4 sectors/], ["ArrowLeft", 10, /Line 10 writes[^]*24 of 32/]]) {
    await page.keyboard.press(key);
    assert.equal((await page.locator("output").innerText()).replace(/\s+/g, " "), `frame ${frame} of 10`);
    assert.match(await canvasText(page), words);
  }
  await assertFits(page, "recording");
  await page.keyboard.press("r");
  assert.ok(await page.getByText("Paused").isHidden());
});

test("a recording of moving pictures steps through them", async (t) => {
  parlab("demo race --export slides --seconds 2");
  const page = await openFile(t, "slides/race.html");
  await waitForText(page, /Two galaxies/);
  await page.keyboard.press("ArrowRight");
  const stepped = await canvasText(page);
  await page.keyboard.press("ArrowLeft");
  assert.notEqual(await canvasText(page), stepped);
});
