// Brings the page to life.

/** How many of the jobs found get a button. */
const MOST_LISTED = 12;

function enableTheme() {
  const button = find("#theme", HTMLButtonElement);
  const preference = matchMedia("(prefers-color-scheme: dark)");
  const apply = (/** @type {boolean} */ dark) => {
    document.documentElement.dataset.theme = dark ? "dark" : "light";
    button.ariaPressed = String(dark);
    view.redraw();
  };
  apply(preference.matches);
  preference.addEventListener("change", () => apply(preference.matches));
  button.addEventListener("click", () => apply(button.ariaPressed !== "true"));
  let wasDark = false;
  addEventListener("beforeprint", () => {
    wasDark = button.ariaPressed === "true";
    apply(false);
    view.charts.forEach((chart) => chart.refresh());
  });
  addEventListener("afterprint", () => apply(wasDark));
}

/** @param {Element} bar */
function addZoomButtons(bar) {
  /** @type {[string, string, () => void][]} */
  const buttons = [
    ["+", "Zoom in", () => view.zoom(0.5)],
    ["−", "Zoom out", () => view.zoom(2)],
    ["←", "Earlier", () => view.pan(-0.4)],
    ["→", "Later", () => view.pan(0.4)],
    ["All", "Show all", () => view.reset()],
  ];
  bar.append(...buttons.map(([text, title, onclick]) => make("button", { title, ariaLabel: title, onclick }, text)));
}

async function startCharts() {
  const all = await Promise.all(DATA.charts.map(({ series }) => Promise.all(series.map(unpackSeries))));
  all.forEach((series, at) => new LevelChart(find("#charts", HTMLElement), DATA.charts[at].title, series));
}

/** @param {Gantt} gantt @param {Schedule} schedule @param {Uint8Array | null} matches */
function listMatches(gantt, schedule, matches) {
  /** @type {HTMLButtonElement[]} */
  const buttons = [];
  let count = 0;
  matches?.forEach((found, job) => {
    if (!found || ++count > MOST_LISTED) return;
    buttons.push(make("button", { onclick: () => gantt.reveal(job) }, schedule.cell("job_id", job) || `#${job + 1}`));
  });
  const text = count === 0 ? "No job found" : `${showNumber(count)} job${count === 1 ? "" : "s"} found`;
  find("#found", HTMLElement).replaceChildren(...(matches ? [make("span", {}, text), ...buttons] : []));
  gantt.matches = matches;
  view.redraw();
}

async function startGantt() {
  const gantt = new Gantt(find("#gantt", HTMLElement), "Jobs");
  const [which, coloring] = ["#which", "#coloring"].map((selector) => find(selector, HTMLSelectElement));
  const input = find("#search", HTMLInputElement);
  which.append(...DATA.schedules.map(({ name }) => make("option", {}, name)));
  coloring.append(...DATA.colorings.map(({ column }) => make("option", {}, column)));
  /** @type {HTMLElement} */ (which.parentElement).hidden = DATA.schedules.length < 2;

  // Only one schedule is unpacked at a time, and one change is applied after another.
  let schedule = new Schedule(DATA.schedules[0]);
  let done = Promise.resolve();
  const inTurn = (/** @type {() => Promise<void>} */ change) => (done = done.then(change));
  const search = async () => {
    const query = input.value.trim();
    listMatches(gantt, schedule, query ? await schedule.search(query) : null);
  };
  const show = async () => {
    const [packed, colors] = [DATA.schedules[which.selectedIndex], DATA.colorings[coloring.selectedIndex]];
    if (packed !== schedule.packed) schedule = new Schedule(packed);
    const runs = gantt.shown?.schedule === schedule ? gantt.shown.runs : schedule.runs();
    const [ready, classes] = await Promise.all([runs, schedule.classify(colors)]);
    gantt.matches = null;
    gantt.show(schedule, ready, colors, classes);
    await Promise.all(Object.keys(packed.columns).map((name) => schedule.column(name)));
    await search();
  };
  [which, coloring].forEach((select) => select.addEventListener("change", () => inTurn(show)));
  let typing = 0;
  input.addEventListener("input", () => {
    clearTimeout(typing);
    typing = setTimeout(() => inTurn(search), 120);
  });
  input.addEventListener("keydown", async ({ key }) => {
    if (key !== "Enter") return;
    await inTurn(search);
    const first = gantt.matches?.indexOf(1) ?? -1;
    if (first >= 0) gantt.reveal(first);
  });
  await inTurn(show);
}

async function start() {
  enableTheme();
  document.querySelectorAll(".table").forEach(enableTable);
  document.querySelectorAll(".zoom").forEach(addZoomButtons);
  addEventListener("resize", () => view.redraw());
  await startCharts();
  if (DATA.schedules.length > 0) await startGantt();
  document.body.dataset.ready = "true";
  performance.mark("ready");
}

start();
