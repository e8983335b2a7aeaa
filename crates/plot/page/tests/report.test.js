const assert = require("node:assert/strict");
const fs = require("node:fs");
const { after, before, test } = require("node:test");
const { launch, sandbox, open, drawn } = require("./harness.js");

const HOSTILE = "</script><img src=x onerror=alert(1)>";
const HEADER = "job_id,name,user,queue,state,submit,start,end,cpus,allocation\n";
const SMALL = `${HEADER}11,train,alice,long,completed,0,0,4000,4,0-3
12,${HOSTILE},${HOSTILE},short,failed,100,1000,6000.5,4,4-5 6-7
13,test,=bob,short,completed,200,6000.5,10000,6,0-1 4-7
14,never,alice,short,cancelled,300,,,1,
`;

/** Jobs back to back on eight CPUs, through the night when Paris puts its clocks forward. */
function manyJobs(count) {
  const date = (seconds) => new Date(Date.UTC(2024, 2, 30) + seconds * 1000).toISOString().replace(".000", "");
  const row = (at) => {
    const start = (at >> 3) * 300 + (at % 8) * 7;
    const times = [start - ((at * 37) % 900), start, start + 100 + ((at * 53) % 200)].map(date);
    return `${at + 1},run${at % 5},user${at % 23},main,completed,${times},1,${at % 8}\n`;
  };
  return HEADER + Array.from({ length: count }, (_, at) => row(at)).join("");
}

const box = sandbox({ "small.csv": SMALL, "many.csv": manyJobs(6000) });
const MANY = "many.csv --cpus 8 --timezone Europe/Paris";
let browser;
before(async () => {
  browser = await launch();
  box.run("report small.csv --cpus 8 -o small.html");
  box.run(`report ${MANY} -o many.html`);
});
after(() => browser.close());

/** A test on a page, which must also end with no console error and no request. */
function onPage(name, file, check, options) {
  test(name, async () => {
    const page = await open(browser, box.path(typeof file === "function" ? file() : file), options);
    assert.deepEqual(page.faults, []);
    await check(page);
    assert.deepEqual(page.faults, []);
    await page.close();
  });
}

/** Scrolls to a chart, and gives the place on screen of shares of its plotting area. */
async function aim(page, selector) {
  const canvas = page.locator(selector).first();
  await canvas.scrollIntoViewIfNeeded();
  await drawn(page);
  const { x, y, width, height } = await canvas.boundingBox();
  return (across, up) => [x + 54 + across * (width - 62), y + 8 + (1 - up) * (height - 42)];
}

/** The stretch of time that a chart has drawn. */
async function stretch(page, selector) {
  await aim(page, selector);
  return page.locator(selector).first().evaluate(({ dataset }) => [Number(dataset.begin), Number(dataset.end)]);
}

function facts(page, selector) {
  const pairs = (terms) => terms.map((term) => [term.textContent, term.nextElementSibling.textContent]);
  return page.locator(`${selector} dt`).evaluateAll(pairs).then(Object.fromEntries);
}

onPage("its numbers are those of summary --json", "many.html", async (page) => {
  const summary = JSON.parse(box.run(`summary ${MANY} --json`));
  assert.deepEqual(await page.evaluate("DATA.summaries"), [summary]);
  const tiles = await page.locator("[data-summary]").evaluateAll((all) => all.map((it) => [it.dataset.summary, it.dataset.value, it.textContent]));
  assert.equal(tiles.length, 7);
  for (const [path, value] of tiles) assert.equal(Number(value), path.split("/").reduce((part, key) => part[key], summary));
  assert.equal(tiles[0][2], "6,000");
  assert.equal(tiles[3][2], `${(summary.utilization.cpus * 100).toFixed(1)}%`);
  const cells = await page.locator("#part-0 tbody tr").evaluateAll((rows) => rows.map((row) => [...row.cells].slice(1).map((it) => it.dataset.value)));
  ["mean", "p50", "p90", "p95", "p99", "max"].forEach((statistic, row) => {
    ["wait", "runtime", "turnaround", "bounded_slowdown"].forEach((of, column) => {
      assert.ok(Math.abs(cells[row][column] - summary[of][statistic]) < 1e-6, `${statistic} of ${of}`);
    });
  });
});

onPage("the wheel zooms, a drag pans, and all charts follow", "small.html", async (page) => {
  assert.deepEqual(await stretch(page, "#gantt canvas"), [0, 10000]);
  const at = await aim(page, "#charts canvas");
  await page.waitForTimeout(300);
  await page.mouse.move(...at(0.5, 0.5));
  await page.mouse.wheel(0, -300);
  await page.waitForFunction("view.begin > 0");
  const [begin, end] = await stretch(page, "#charts canvas");
  assert.ok(end - begin < 6000 && Math.abs(begin + end - 10000) < 30, `${begin} to ${end}`);
  await page.mouse.down();
  await page.mouse.move(...at(0.25, 0.5), { steps: 3 });
  await page.mouse.up();
  const panned = await stretch(page, "#charts canvas");
  assert.ok(Math.abs(panned[0] - begin - (end - begin) / 4) < 30);
  assert.deepEqual(await stretch(page, "#charts .chart:last-child canvas"), panned);
  assert.deepEqual(await stretch(page, "#gantt canvas"), panned);
});

onPage("the keyboard zooms and pans", "small.html", async (page) => {
  await page.locator("#gantt canvas").focus();
  for (const [key, expected] of [["+", [2500, 7500]], ["ArrowRight", [3500, 8500]], ["0", [0, 10000]]]) {
    await page.keyboard.press(key);
    assert.deepEqual(await stretch(page, "#gantt canvas"), expected);
  }
});

onPage("pointing shows the job, or the use, that is there", "small.html", async (page) => {
  let at = await aim(page, "#gantt canvas");
  await page.mouse.move(...at(0.8, 0.9));
  const { Job, User, Wait, CPUs, Started } = await facts(page, "#tip");
  assert.deepEqual([Job, User, Wait, CPUs, Started], ["13", "=bob", "1h 36m 40.5s", "6", "1h 40m 0.5s"]);
  await page.mouse.move(...at(0.8, 0.4));
  assert.ok(await page.locator("#tip").isHidden());
  at = await aim(page, "#charts canvas");
  await page.mouse.move(...at(0.5, 0.5));
  const use = await facts(page, "#tip");
  assert.deepEqual([use["in use"], use.capacity], ["4", "8"]);
});

onPage("a search finds a user's jobs, and goes to a job", "many.html", async (page) => {
  const inked = async () => {
    await aim(page, "#gantt canvas");
    return page.evaluate("new Uint32Array(view.charts.at(-1).image.data.buffer).filter((it) => it >>> 24 === 255).length");
  };
  const all = await inked();
  await page.fill("#search", "USER1");
  await page.getByText("261 jobs found").waitFor();
  const found = await inked();
  assert.ok(found > 0 && found < all / 4, `${found} of ${all} pixels`);
  await page.fill("#search", "nobody");
  await page.getByText("No job found").waitFor();
  await page.fill("#search", "2401");
  await page.keyboard.press("Enter");
  await page.locator("#chosen dt").first().waitFor();
  const { Job, User } = await facts(page, "#chosen");
  assert.deepEqual([Job, User], ["2401", "user8"]);
  await page.mouse.move(...(await aim(page, "#gantt canvas"))(0.5, 0.06));
  assert.equal((await facts(page, "#tip")).Started, "Mar 31, 2024 03:00:00");
});

onPage("markup in a name stays text", "small.html", async (page) => {
  await page.fill("#search", HOSTILE);
  await page.getByText("1 job found").waitFor();
  await page.mouse.move(...(await aim(page, "#gantt canvas"))(0.3, 0.7));
  const { Name, User } = await facts(page, "#tip");
  assert.deepEqual([Name, User], [HOSTILE, HOSTILE]);
  for (const place of ["td", ".legend span"]) assert.ok((await page.locator(place).allTextContents()).includes(HOSTILE));
  assert.equal(await page.locator("img").count(), 0);
});

const picture = () => box.run("plot gantt small.csv --label name -o small.svg") + "small.svg";
onPage("markup in a name stays text in SVG", picture, async (page) => {
  assert.equal((await page.locator("text").allTextContents()).filter((text) => text === HOSTILE).length, 2);
  assert.equal(await page.locator("img, script, parsererror").count(), 0);
});

onPage("a table sorts, and downloads with exact values and no formula", "small.html", async (page) => {
  const table = page.locator(".table", { hasText: "Each user" });
  const users = () => table.locator("td:first-child").allTextContents();
  await table.getByRole("button", { name: "Mean wait" }).click();
  assert.deepEqual(await users(), ["=bob", HOSTILE, "alice"]);
  await page.keyboard.press("Enter");
  assert.deepEqual(await users(), ["alice", HOSTILE, "=bob"]);
  const [download] = await Promise.all([page.waitForEvent("download"), table.getByText("Download CSV").click()]);
  const lines = fs.readFileSync(await download.path(), "utf8").split("\n").map((line) => line.split(","));
  assert.deepEqual([lines[0], lines[3]].map((line) => [line[0], line[4]]), [["user", "mean_wait"], ["'=bob", "5800.5"]]);
});

onPage("a dark, narrow screen has it all within its width, and prints light", "many.html", async (page) => {
  const paper = () => page.evaluate("getComputedStyle(document.querySelector('svg rect')).fill");
  assert.equal(await page.evaluate("document.documentElement.scrollWidth"), 380);
  assert.equal(await paper(), "rgb(22, 25, 29)");
  await page.pdf();
  assert.ok(await page.evaluate("[...document.querySelectorAll('canvas')].every((it) => it.dataset.end)"));
  await page.emulateMedia({ media: "print" });
  assert.equal(await paper(), "rgb(255, 255, 255)");
  await page.emulateMedia({ media: "screen" });
  await page.click("#theme");
  assert.equal(await paper(), "rgb(255, 255, 255)");
}, { viewport: { width: 380, height: 700 }, colorScheme: "dark" });

const comparison = () => box.run("compare small.csv --cpus 8 -p recorded -p fcfs --report both.html") && "both.html";
onPage("a comparison has the schedule of each policy", comparison, async (page) => {
  await page.selectOption("#which", "fcfs");
  await page.fill("#search", "12");
  await page.keyboard.press("Enter");
  await page.locator("#chosen dt").first().waitFor();
  assert.equal((await facts(page, "#chosen")).Wait, "0s");
  assert.match(await page.textContent(".lead"), /fcfs has the shortest mean wait/);
});

const anonymous = () => box.run("report small.csv --cpus 8 --anonymize -o anonymous.html") + "anonymous.html";
onPage("with --anonymize no name is in the page or its packed data", anonymous, async (page) => {
  const packed = await page.evaluate(`Promise.all([...document.querySelectorAll('script[type$=stream]')].map(
    async ({ id }) => new TextDecoder().decode(await inflate(id))))`);
  assert.match(packed.join(), /user/);
  assert.doesNotMatch(packed.join() + fs.readFileSync(box.path("anonymous.html")), /alice|=bob|onerror|"train"|small\.csv/);
});

const nothing = () => box.run("report small.csv --where cpus>99 -o nothing.html") + "nothing.html";
onPage("an empty selection says so", nothing, async (page) => {
  assert.equal(await page.textContent(".lead"), "No job is selected.");
});
