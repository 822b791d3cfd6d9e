// Opens pages in headless Chromium, and works them as a person would.
import assert from "node:assert/strict";
import { createRequire } from "node:module";
import { join } from "node:path";
import { pathToFileURL } from "node:url";

/* global stage, timeline -- the page's own, used only to learn where to put the mouse */

// Unlike `import`, `require` looks in NODE_PATH.
const { chromium } = createRequire(import.meta.url)("playwright-core");
const folder = process.argv[2];

export const browser = await chromium.launch({
  executablePath: process.env.CHROMIUM,
  args: [
    "--disable-gpu",
    "--disable-quic",
    "--no-first-run",
    "--disable-background-networking",
    "--disable-component-update",
    "--disable-sync",
  ],
});

class View {
  constructor(page) {
    this.page = page;
  }

  drawn() {
    return this.page.evaluate(() => new Promise(requestAnimationFrame));
  }

  async text(selector) {
    await this.drawn();
    const target = this.page.locator(selector);
    return (await target.isVisible()) ? target.textContent() : "";
  }

  /** The camera moves as the page draws, and no person presses two keys within one frame. */
  async press(...keys) {
    for (const key of keys) {
      await this.page.keyboard.press(key);
      await this.drawn();
    }
  }

  async seconds() {
    const parts = (await this.text("#time")).split(":");
    return parts.reduce((sum, part) => sum * 60 + Number(part), 0);
  }

  async drag(from, to, button = "left") {
    await this.page.mouse.move(...from);
    await this.page.mouse.down({ button });
    await this.page.mouse.move(...to, { steps: 3 });
    await this.page.mouse.up({ button });
  }

  /** Hovers over a bone of the selected subject. Gives where it is drawn, and where its tip says it is. */
  async hover(name) {
    await this.drawn();
    const [x, y] = await this.page.evaluate((name) => {
      const figure = stage.figures.find(({ track }) => track === stage.player.selected);
      const [x, y] = figure.screen[figure.track.rig.bones.indexOf(name)];
      return [x, y + stage.canvas.getBoundingClientRect().top];
    }, name);
    await this.page.mouse.move(x, y);
    const [bone, subject, place] = (await this.text("#tip")).split("\n");
    assert.equal(bone, name);
    return { x, y, subject, place: place.split(", ").map(Number) };
  }

  /** The place on the screen of a time in a lane of the timeline. The ruler has no name. */
  async timelineAt(time, lane = "") {
    await this.drawn();
    return this.page.evaluate(
      ([time, lane]) => {
        const { top, height } = timeline.lanes.find(({ name }) => name === lane);
        return [timeline.xOf(time), timeline.canvas.getBoundingClientRect().top + top + height / 2];
      },
      [time, lane],
    );
  }

  async clickTimeline(time, lane) {
    await this.page.mouse.click(...(await this.timelineAt(time, lane)));
  }

  /** The x of each of a canvas's pixels that has about this colour. */
  async columnsOf(selector, colour) {
    await this.drawn();
    return this.page.locator(selector).evaluate((canvas, colour) => {
      const { data } = canvas.getContext("2d").getImageData(0, 0, canvas.width, canvas.height);
      const columns = [];
      for (let at = 0; at < data.length; at += 4) {
        const alike = colour.every((part, n) => Math.abs(data[at + n] - part) < 12);
        if (alike && data[at + 3] > 128) columns.push((at / 4) % canvas.width);
      }
      return columns;
    }, colour);
  }
}

/** Runs one check on a fresh page, which must also make no request and report no error. */
export async function check(title, take, body, options = {}) {
  const viewport = { width: 1100, height: 700 };
  const page = await browser.newPage({
    viewport,
    reducedMotion: "reduce",
    offline: true,
    ...options,
  });
  const url = pathToFileURL(join(folder, `${take}.html`)).href;
  const surprises = [];
  page.on("request", (request) => request.url() === url || surprises.push(request.url()));
  page.on("pageerror", (error) => surprises.push(error.stack));
  page.on("console", (message) => message.type() === "error" && surprises.push(message.text()));
  page.on("dialog", (dialog) => surprises.push("a dialog") && dialog.dismiss());
  try {
    await page.goto(url);
    const view = new View(page);
    await view.drawn();
    await body(view, page);
    assert.deepEqual(surprises, []);
    if (process.env.POSETAPE_KEEP) await page.screenshot({ path: join(folder, `${take}.png`) });
    console.log(`ok    ${title}`);
  } catch (error) {
    console.log(
      `FAIL  ${title}\n${[error.stack, ...surprises].join("\n").replace(/^/gm, "      ")}`,
    );
  }
  await page.close();
}
