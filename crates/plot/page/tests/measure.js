// Prints, as JSON, how long a report takes to open and to zoom: node measure.js REPORT.html

const path = require("node:path");
const { launch, open, drawn } = require("./harness.js");

/** The milliseconds between frames while each frame zooms the charts in sight, in and out again. */
async function zoomFrames(page, selector) {
  await page.locator(selector).scrollIntoViewIfNeeded();
  await drawn(page);
  const frames = await page.evaluate(`(async () => {
    const frames = [];
    for (let step = 0, before = performance.now(); step < 100; step++) {
      view.zoom(step < 50 ? 0.8 : 1.25);
      await new Promise(requestAnimationFrame);
      frames.push(-before + (before = performance.now()));
    }
    return frames;
  })()`);
  return frames;
}

async function main() {
  const browser = await launch();
  const page = await open(browser, path.resolve(process.argv[2]));
  if (page.faults.length > 0) throw new Error(page.faults.join("\n"));
  const ready = await page.evaluate("performance.getEntriesByName('ready')[0].startTime");
  const frames = [...(await zoomFrames(page, "#charts")), ...(await zoomFrames(page, "#gantt"))].sort((a, b) => a - b);
  const [median, p95] = [0.5, 0.95].map((share) => frames[Math.floor(frames.length * share)]);
  console.log(JSON.stringify({ ready, median, p95, worst: frames.at(-1) }));
  await browser.close();
}

main();
