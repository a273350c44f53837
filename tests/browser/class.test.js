// The pages on a class of 200, driven as an instructor and a lecturer would.

import assert from "node:assert/strict";
import { mkdirSync, readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { before, test } from "node:test";

import { assertReadable, openFile, parlab, repository, scratch, screenshot } from "./support.js";

const STUDENTS = 200;
const source = (path) => readFileSync(repository(`labs/sobel/${path}`), "utf8");
const write = (path, text) => writeFileSync(join(scratch, path), text);
const idOf = (number) => `s${String(number).padStart(3, "0")}`;

const right = source("solution/01-plain/cpu.rs");
const seams = source("mistakes/seams/cpu.rs");
const crashing = right.replace("    output.par_chunks_mut", "    assert!(width > 3, \"<b>narrow</b>\");\n$&");
const border = source("mistakes/zero-border/cpu.rs");
// The students share a few solutions, so that each is compiled once.
const solutions = [right, right, right, border, border, seams, right, crashing, right, `${right}const N: u8 = "one";\n`];
const kernels = [source("solution/01-plain/kernel.cu"), source("mistakes/gpu-truncation/kernel.cu")];

function handIn(number, day, file, text) {
  write(`download/Edges_${idOf(number)}_attempt_2030-01-${day}-10-00-00_${file}`, text);
}

before(() => {
  mkdirSync(join(scratch, "download"));
  const roster = ["Username,Name,Email,Section"];
  for (let number = 0; number < STUDENTS; number++) {
    const name = number === 5 ? "Étudiant <i>5</i>" : `Student ${number}`;
    roster.push(`${idOf(number)},${name},${idOf(number)}@example.org,${"ABCD"[number % 4]}`);
    const day = number % 25 === 1 ? 22 : 19;
    if (number % 50 === 48) handIn(number, day, "work.rar", "Rar!\x1a\x07");
    if (number % 50 >= 48) continue;
    if (number % 40 === 3) handIn(number, 15, "cpu.rs", right);
    handIn(number, day, "cpu.rs", solutions[number % 10]);
    if (number % 40 !== 3) handIn(number, day, "kernel.cu", kernels[Number(number % 7 === 0)]);
  }
  write("roster.csv", roster.join("\n"));
  write("course.toml", "format = 1\nseed = 1\nout_of = 100\ndue = 2030-01-20T23:59:00Z\nlate.percent_per_day = 10\n");
  const grade = "class grade download --lab sobel --course course.toml --roster roster.csv --device sim --correctness-only";
  parlab(`${grade} --out lab1`, 1);
  parlab(`${grade} --out lab2 --track cpu`, 1);
  parlab("class set lab1 s005 --adjust 5 --why appeal --by instructor", 1);
  parlab("class term lab1 lab2 --weights 2,1 --late-days 1", 1);
});

const shown = (page) => page.locator(".sortable tbody tr:visible");
const fitsWidth = (page) => page.evaluate(() => document.documentElement.scrollWidth <= innerWidth);

async function assertSortsByMark(page) {
  for (const sign of [1, -1]) {
    await page.getByRole("button", { name: "Mark of 100" }).click();
    const cells = await page.locator(".sortable tbody td:nth-child(3)").allInnerTexts();
    const marks = cells.map((text) => (text === "no mark" ? -1 : Number(text)));
    assert.ok(new Set(marks).size > 4);
    assert.deepEqual(marks, marks.toSorted((a, b) => sign * (a - b)));
  }
}

test("the review page opens on those who have no mark, and sorts and filters everyone", async (t) => {
  const page = await openFile(t, "lab1/review.html");
  assert.equal(await page.locator("h2").first().innerText(), "Without a mark: 4");
  assert.equal(await shown(page).count(), STUDENTS);
  await screenshot(page, "review");
  await assertSortsByMark(page);
  await page.getByLabel("Section").selectOption("section:B");
  await page.getByLabel("Verdict").selectOption("verdict:cpu wrong");
  assert.equal(await page.locator("output").innerText(), "20 of 200");
  await screenshot(page, "review-filtered");
  await page.getByLabel("Search").fill("etudiant <i>");
  assert.equal(await shown(page).count(), 1);
  await shown(page).getByRole("link").click();
  assert.match(await page.locator("h1").innerText(), /^Étudiant <i>5<\/i> \(s005\): [\d.]+ of 100$/);
  await page.goBack();
  await page.getByText("1 of 200").waitFor();
  await assertReadable(page, "review-one");
});

test("a student's page has the findings on their lines, the attempts, and a copy side by side", async (t) => {
  const page = await openFile(t, "lab1/students/s007.html");
  assert.match(await page.locator("#cpu ~ .code .marked").first().innerText(), /assert!\(width > 3/);
  assert.match(await page.locator(".remark").first().innerText(), /<b>narrow<\/b>/);
  await assertReadable(page, "student");
  await page.getByRole("link", { name: "side by side" }).first().click();
  const [own, other] = await Promise.all([0, 1].map((side) => page.locator(".pair .code").nth(side).boundingBox()));
  assert.ok(own.y === other.y && own.x + own.width <= other.x);
  assert.ok(await fitsWidth(page));

  await page.getByRole("link", { name: "Everyone" }).click();
  await page.locator("#lowered ~ table a").first().click();
  assert.match(await page.locator(".row").innerText(), /2030-01-15 10:00[^]*passed[^]*2030-01-19 10:00[^]*wrong[^]*counts/);
  await assertReadable(page, "student-resubmitted");
  await page.getByRole("link", { name: "What the student sees" }).click();
  await page.getByText("How your mark was reached").waitFor();
  await assertReadable(page, "feedback");
  // The check stops short after a failure, and partial credit does not. The page's counts still add up.
  const tally = await page.locator("[data-label=cases]").first().textContent();
  assert.match(tally, /^\d+ passed, \d+ failed, \d+ left out$/);
  const total = tally.match(/\d+/g).reduce((sum, count) => sum + Number(count), 0);
  const text = await page.locator("body").innerText();
  assert.match(text, new RegExp(`run again on ${total} cases`));
  assert.match(text, /points for speed are left out for everyone: nothing was timed/);
});

test("the class page shows its commonest mistakes on a projector's first screen, and no name", async (t) => {
  const page = await openFile(t, "lab1/class.html");
  for (const [width, height] of [[1024, 768], [1280, 720], [1920, 1080]]) {
    await page.setViewportSize({ width, height });
    const mistakes = page.locator(".mistakes").first();
    const box = await mistakes.boundingBox();
    assert.ok(box.y + box.height <= height && (await fitsWidth(page)), `${width} by ${height}`);
    assert.ok((await mistakes.evaluate((table) => parseFloat(getComputedStyle(table).fontSize))) >= height / 46);
  }
  const counts = (await page.locator(".mistakes td:first-child b").allTextContents()).map(Number);
  assert.deepEqual(counts, counts.toSorted((a, b) => b - a));
  assert.equal(counts[0], 40);
  assert.doesNotMatch(await page.content(), /Student \d|example\.org|\bs0\d\d\b/);
  await assertReadable(page, "class");
});

test("the term's page sorts, and finds those who are falling behind", async (t) => {
  const page = await openFile(t, "term/term.html");
  await screenshot(page, "term");
  await assertSortsByMark(page);
  await page.getByLabel("Show").selectOption("show:behind");
  await page.getByText(`Falling behind: ${await shown(page).count()}`).waitFor();
  await assertReadable(page, "term-filtered");
});
