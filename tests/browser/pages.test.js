// The pages that students read, on a phone, a laptop and a projector.

import assert from "node:assert/strict";
import { execFileSync } from "node:child_process";
import { test } from "node:test";

import { assertReadable, onEachScreen, openFile, parlab, repository, scratch } from "./support.js";

test("a wrong answer's page counts its cases in words, and says which case is pictured", async (t) => {
  parlab("check sobel --solution zero-border --out wrong", 1);
  const page = await openFile(t, "wrong/report.html");
  await assertReadable(page, "wrong");
  assert.match(await page.locator("[data-label=cases]").textContent(), /^(\d+ passed, )?\d+ failed$/);
  const captions = await page.locator("figcaption").allInnerTexts();
  assert.ok(captions.length > 1);
  captions.forEach((caption) => assert.match(caption, /\((case [\w-]+, )?[\d,]{3,} x [\d,]{3,} pixels\)$/));
});

test("each finding is given once", async (t) => {
  parlab("check nbody --solution gpu-one-barrier --device sim --precision f32 --out findings", 1);
  const page = await openFile(t, "findings/report.html");
  await assertReadable(page, "findings");
  const findings = (await page.locator("p, li").allInnerTexts()).flatMap((text) => text.match(/kernel\.cu:\d+: .*/i) ?? []);
  assert.ok(findings.length > 1);
  assert.equal(new Set(findings).size, findings.length);
  assert.equal(await page.locator(".chart").count(), 0, "no plot lacks the solution");
});

test("a graded page tells its rounds apart", async (t) => {
  parlab("grade nbody --solution plain --correctness-only --seed 1 --out graded");
  const page = await openFile(t, "graded/report.html");
  await assertReadable(page, "graded");
  const cases = await page.locator("details:has(> summary:text('The cases'))").first().locator("td:first-child").allInnerTexts();
  assert.ok(cases.some((label) => label.endsWith(", round 2")));
  assert.equal(new Set(cases).size, cases.length);
});

test("a profile says which input its times are for and which its counts, and its code has room", async (t) => {
  parlab("profile sobel --solution plain --html profile.html");
  const page = await openFile(t, "profile.html");
  await assertReadable(page, "profile");
  assert.equal(await page.locator("h2").innerText(), "sobel (01-plain)");
  assert.match(await page.locator(".profile").innerText(), /^Estimate: .* for [\d,]+ x [\d,]+ pixels[^]*the counts and the pictures are from case [\w-]+\./);
  await onEachScreen(page, "profile", async (where) => {
    assert.ok((await page.locator("td.code").first().boundingBox()).width > 300, where);
  });
});

test("the page of diverge shows its plots", async (t) => {
  parlab("diverge nbody --steps 100 --out diverged");
  const page = await openFile(t, "diverged/diverge.html");
  await assertReadable(page, "diverge");
  assert.equal(await page.locator("svg:visible").count(), await page.locator(".chart").count());
  assert.ok((await page.locator(".chart").count()) > 0);
});

test("feedback on timed work has its speedup, its points and its plots on every screen", async (t) => {
  execFileSync("tar", ["-xf", repository("tests/fixtures/format-1/sobel-results.tar.gz"), "-C", scratch]);
  parlab("class rescore sobel-results");
  await assertReadable(await openFile(t, "sobel-results/class.html"), "class-timed");
  const page = await openFile(t, "sobel-results/students/student-1.html");
  await page.getByRole("link", { name: "What the student sees" }).click();
  await page.getByText("What the grader found").waitFor();
  await assertReadable(page, "feedback-timed");
  await onEachScreen(page, "feedback-timed", async (where) => {
    for (const [label, pattern] of [["speedup", /^~?[\d.]+x$/], ["points", /^[\d.]+ of \d+/]]) {
      const cell = page.locator(`[data-label=${label}]`).first();
      const box = await cell.boundingBox();
      assert.match(await cell.textContent(), pattern);
      assert.ok(box.x + box.width <= page.viewportSize().width, where);
    }
    assert.ok((await page.locator(".chart svg:visible").count()) > 0, where);
  });
});
