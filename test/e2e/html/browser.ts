import { afterAll, beforeAll, expect, onTestFinished } from "vitest";
import { folderWith } from "../../../dev/harness/cli.ts";
import { launchChromium } from "./chromium.ts";

export const PHONE = { viewport: { width: 400, height: 800 } };
/** A4 between a browser's margins. */
export const PAPER = { viewport: { width: 718, height: 1040 } };

export const sectionOf = (page, name) => page.locator("section", { has: page.getByRole("heading", { name }) });
export const shownRows = (section) => section.locator("tbody tr:not([hidden]) > th").allInnerTexts();

/** How far the page, or anything in it that scrolls, reaches past its right edge. */
export const overflowOf = (page, selector = "html, .frame") =>
  page.locator(selector).evaluateAll((all) => Math.max(...all.map((one) => one.scrollWidth - one.clientWidth)));

/**
 * Gives a function that opens a page from a file, as a colleague would. When the test ends, the page must have asked
 * for nothing and logged nothing. With SCREENSHOTS set to a folder, each page is saved there as the test left it.
 */
export function useBrowser() {
  let browser;
  beforeAll(async () => {
    browser = await launchChromium();
  });
  afterAll(() => browser?.close());
  return async (html, { name = "", ...options } = {}) => {
    const page = await browser.newPage({ offline: true, viewport: { width: 1280, height: 800 }, ...options });
    const url = `file://${folderWith({ "page.html": html })}/page.html`;
    const unwanted = [];
    page.on("request", (request) => request.url() === url || unwanted.push(request.url()));
    page
      .on("console", (message) => unwanted.push(message.text()))
      .on("pageerror", (error) => unwanted.push(error.message));
    onTestFinished(async () => {
      const path = name && process.env.SCREENSHOTS && `${process.env.SCREENSHOTS}/${name}`;
      if (path) await page.screenshot({ path: `${path}.png`, fullPage: name === "status-phone" });
      if (path && name.endsWith("-paper"))
        await page.pdf({ path: `${path}.pdf`, format: "A4", pageRanges: name.startsWith("fleet") ? "1-3" : "" });
      await page.close();
      expect(unwanted).toEqual([]);
    });
    await page.goto(url);
    return page;
  };
}
