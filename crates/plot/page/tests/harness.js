// Writing reports with the built command, and opening them in the Chromium that is on PATH.

const { execFileSync } = require("node:child_process");
const fs = require("node:fs");
const os = require("node:os");
const path = require("node:path");
const { pathToFileURL } = require("node:url");
const { chromium } = require("playwright-core");

const JOBTRACE = process.env.JOBTRACE ?? path.join(__dirname, "../../../../target/debug/jobtrace");

function launch() {
  const folders = process.env.PATH.split(path.delimiter);
  const places = ["chromium", "chromium-browser"].flatMap((name) => folders.map((folder) => path.join(folder, name)));
  const executablePath = places.find((place) => fs.existsSync(place));
  if (!executablePath) throw new Error("chromium is not on PATH; on Debian, apt-get install chromium");
  return chromium.launch({ executablePath });
}

/** A scratch folder with these files, in which to run jobtrace. */
function sandbox(files) {
  const folder = fs.mkdtempSync(path.join(os.tmpdir(), "jobtrace-page-"));
  process.on("exit", () => fs.rmSync(folder, { recursive: true }));
  for (const [name, text] of Object.entries(files)) fs.writeFileSync(path.join(folder, name), text);
  return {
    path: (name) => path.join(folder, name),
    run: (line) => execFileSync(JOBTRACE, line.split(" "), { cwd: folder, encoding: "utf8", stdio: "pipe" }),
  };
}

/** The page once it is ready. Its `faults` gather console errors, dialogs and requests for anything else. */
async function open(browser, file, options = {}) {
  const page = await browser.newPage({ viewport: { width: 1200, height: 900 }, ...options });
  const url = pathToFileURL(file).href;
  page.faults = [];
  page.on("console", (message) => ["error", "warning"].includes(message.type()) && page.faults.push(message.text()));
  page.on("pageerror", (error) => page.faults.push(error.stack));
  page.on("dialog", (dialog) => page.faults.push(`dialog: ${dialog.message()}`) && dialog.dismiss());
  page.on("request", (request) => request.url() !== url && page.faults.push(`request: ${request.url()}`));
  await page.goto(url);
  if (file.endsWith(".html")) await page.waitForSelector("body[data-ready]").catch((error) => page.faults.push(error.message));
  return page;
}

/** Lets the page draw. */
function drawn(page) {
  return page.evaluate(() => new Promise((done) => requestAnimationFrame(() => requestAnimationFrame(() => setTimeout(done)))));
}

module.exports = { launch, sandbox, open, drawn };
