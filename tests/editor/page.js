// Opens a page of `why --html` in Chromium, in each way that people read one. test_page.py runs it.
"use strict";

const assert = require("assert");
const { chromium } = require("playwright-core");

const given = JSON.parse(process.argv[2]);
const DESKTOP = { viewport: { width: 1200, height: 900 } };
const WAYS = {
  light: DESKTOP,
  dark: { ...DESKTOP, colorScheme: "dark" },
  phone: { viewport: { width: 375, height: 800 } },
  "no-scripts": { ...DESKTOP, javaScriptEnabled: false },
};

async function useFilter(page) {
  await page.fill("#filter", given.filter);
  const shown = await page.locator(".group:visible > summary").allTextContents();
  assert.strictEqual(shown.length, 1, shown.join("\n"));
  assert(shown[0].includes(given.match), shown[0]);
  await page.fill("#filter", "");
  assert((await page.locator(".group:visible").count()) > 1);
}

async function useZoom(page) {
  const whole = page.locator(".flame b").first();
  const part = page.locator(`.flame b[title^="${given.zoom}"]`).first();
  const share = async () => (await part.boundingBox()).width / (await whole.boundingBox()).width;
  assert((await share()) < 0.99);
  await part.click();
  assert((await share()) > 0.99);
  await whole.click();
  assert((await share()) < 0.99);
}

async function read(browser, way) {
  const page = await browser.newPage(WAYS[way]);
  const address = `file://${given.page}`;
  const mishaps = [];
  page.on("request", (request) => request.url() === address || mishaps.push(request.url()));
  page.on("dialog", (dialog) => mishaps.push(dialog.message()) && dialog.dismiss());
  page.on("pageerror", (error) => mishaps.push(error.message));
  page.on("console", (message) => mishaps.push(message.text())); // as for what the policy blocks
  await page.goto(address);

  const text = await page.innerText("body");
  for (const expected of given.texts) assert(text.includes(expected), `${way}: no ${expected}`);
  const [width, paper] = await page.evaluate(() => [
    document.documentElement.scrollWidth,
    getComputedStyle(document.body).backgroundColor,
  ]);
  assert.strictEqual(width, WAYS[way].viewport.width, `${way}: it scrolls sideways`);
  assert.strictEqual(paper === "rgb(255, 255, 255)", way !== "dark");
  if (given.filter) assert.strictEqual(await page.isVisible("#filter"), way !== "no-scripts");

  const height = Math.min(4000, await page.evaluate(() => document.body.scrollHeight));
  const clip = { x: 0, y: 0, width, height };
  await page.screenshot({ path: `${given.screenshots}-${way}.png`, fullPage: true, clip });
  if (way === "light") {
    if (given.filter) await useFilter(page);
    if (given.zoom) await useZoom(page);
    await page.pdf({ path: `${given.screenshots}.pdf`, pageRanges: "1-3" });
  }
  assert.deepStrictEqual(mishaps, []);
  await page.close();
}

async function main() {
  const args = ["--disable-gpu", "--disable-background-networking", "--disable-component-update"];
  const browser = await chromium.launch({ executablePath: given.chromium, args });
  for (const way of Object.keys(WAYS)) await read(browser, way);
  await browser.close();
}

main().catch((error) => {
  console.error(error);
  process.exit(1);
});
