// Charts of amounts that change in steps: use, queue and capacity.

/** @typedef {Awaited<ReturnType<typeof unpackSeries>>} Series */

/** @param {PackedSeries} packed */
async function unpackSeries(packed) {
  const parts = [packed.edges, packed.mean, ...(packed.range ?? [])];
  const [edges, mean, low = mean, high = mean] = await Promise.all(parts.map(unpack));
  return { ...packed, edges, mean, low, high };
}

/**
 * The steps in view, with those that fall within the same `grain` of time merged.
 * @param {Series} series @param {number} grain
 */
function visibleSteps({ edges, mean, low, high }, grain) {
  const steps = [];
  for (let at = Math.max(0, placeOf(edges, view.begin)); at < mean.length && edges[at] < view.end; ) {
    const step = { from: Math.max(edges[at], view.begin), to: 0, low: Infinity, mean: 0, high: -Infinity };
    const limit = (Math.floor(step.from / grain + 1e-6) + 1) * grain;
    do {
      step.to = Math.min(edges[at + 1], view.end);
      step.mean += mean[at] * (step.to - Math.max(edges[at], view.begin));
      step.low = Math.min(step.low, low[at]);
      step.high = Math.max(step.high, high[at]);
      at++;
    } while (at < mean.length && step.to < Math.min(limit, view.end) && edges[at + 1] - edges[at] < grain);
    step.mean /= step.to - step.from;
    if (step.to > step.from) steps.push(step);
  }
  return steps;
}

class LevelChart extends Chart {
  /** @type {ReturnType<typeof visibleSteps>[]} */
  steps = [];

  /** @param {Element} parent @param {string} title @param {Series[]} series */
  constructor(parent, title, series) {
    super(parent, title);
    this.series = series;
    this.explain(series.filter(({ name }, at) => series.findIndex((other) => other.name === name) === at));
  }

  rows() {
    this.steps = this.series.map((series) => visibleSteps(series, ((view.end - view.begin) / this.area.width) * 2));
    const high = this.steps.flat().reduce((most, step) => Math.max(most, step.high), 1) * 1.04;
    const values = multiples(0, high, Math.max(1, roundStep(high / 5)));
    const ticks = values.map((at) => ({ at, text: (high < 1e5 ? NUMBERS : SHORT_NUMBERS).format(at) }));
    return { low: 0, high, ticks };
  }

  /** @param {(value: number) => number} y */
  paint(y) {
    const { pen } = this;
    this.series.forEach(({ style, color }, which) => {
      const steps = this.steps[which];
      /** Upright bars on whole pixels, which are far quicker to draw than a jagged outline. */
      const bars = (/** @type {(step: typeof steps[0], at: number) => number[]} */ sides, thickness = 0) => {
        steps.forEach((step, at) => {
          const [left, [bottom, top]] = [Math.round(this.x(step.from)), sides(step, at).map(y)];
          const width = Math.max(1, Math.round(this.x(step.to)) - left);
          pen.fillRect(left, top - thickness / 2, width, bottom - top + thickness);
        });
      };
      pen.fillStyle = pen.strokeStyle = style === "rule" ? this.theme.ink : color;
      pen.globalAlpha = style === "area" ? 0.33 : 0.18;
      bars((step) => [style === "area" ? 0 : step.low, step.high]);
      pen.globalAlpha = 1;
      if (style === "area") return bars((step) => [0, step.mean]);
      pen.beginPath();
      for (const step of steps) {
        const [from, to] = [this.x(step.from), this.x(step.to)];
        if (to - from > 4) pen.lineTo(from, y(step.mean));
        pen.lineTo(to - from > 4 ? to : (from + to) / 2, y(step.mean));
      }
      pen.stroke();
    });
  }

  /** @param {number} time @returns {Fact[]} */
  factsAt(time) {
    /** @type {Fact[]} */
    const facts = [["Time", showTime(view.end - view.begin > 10 * MINUTE ? Math.round(time) : time)]];
    for (const { name, edges, mean, high, range } of this.series) {
      const at = placeOf(edges, time);
      if (at < 0 || at >= mean.length) continue;
      const over = range ? ` on average over ${showDuration(edges[at + 1] - edges[at])}, at most ${showNumber(high[at])}` : "";
      facts.push([name, showNumber(mean[at]) + over]);
    }
    return facts;
  }
}
