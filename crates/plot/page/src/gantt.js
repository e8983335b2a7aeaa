// The Gantt chart: jobs as rectangles of time and resources.

/** More runs than this are drawn as pixels. */
const MOST_SHAPES = 2000;
/** Among more runs than this, one that is thinner than a pixel shows only if it covers a pixel's middle. */
const MOST_FAINT = 40000;

class Gantt extends Chart {
  /** The job whose facts are shown, or -1. */
  chosen = -1;
  /** Which jobs the search found, if there is one. @type {Uint8Array | null} */
  matches = null;
  /** The rows in view. */
  low = 0;
  high = 1;
  /** @type {{schedule: Schedule, runs: Runs, classes: Uint8Array, colors: string[]} | null} */
  shown = null;
  buffer = make("canvas");
  image = new ImageData(1, 1);

  /** @param {Schedule} schedule @param {Runs} runs @param {Coloring} coloring @param {Uint8Array} classes */
  show(schedule, runs, coloring, classes) {
    const changed = schedule !== this.shown?.schedule;
    this.shown = { schedule, runs, classes, colors: coloring.classes.map(({ color }) => color) };
    this.heading.textContent = schedule.packed.rows.label;
    this.explain([...coloring.classes, ...runs.backdrop]);
    if (changed) {
      this.select(-1);
      this.zoomRows(Infinity, 0);
    }
    view.redraw();
  }

  /** @param {number} job */
  select(job) {
    this.chosen = job;
    listFacts(find("#chosen", HTMLElement), job < 0 ? [] : (this.shown?.schedule.facts(job) ?? []));
    view.redraw();
  }

  /** Selects a job, and brings it into view from its submission to its end. @param {number} job */
  reveal(job) {
    if (!this.shown) return;
    const { schedule, runs } = this.shown;
    const last = placeOf(runs.jobs, job);
    const times = [schedule.columns.submit?.numbers[job] ?? NaN].filter(Number.isFinite);
    if (runs.jobs[last] === job) times[0] = runs.begins[placeOf(runs.jobs, job - 1) + 1];
    const end = runs.jobs[last] === job ? runs.ends[last] : times[0];
    const margin = end - times[0] || HOUR;
    if (times.length > 0) view.show(times[0] - margin * 2, end + margin * 2);
    this.zoomRows(Infinity, 0);
    this.select(job);
  }

  /** @param {number} low @param {number} height */
  showRows(low, height) {
    const all = this.shown?.schedule.packed.rows ?? { low: 0, high: 1 };
    height = Math.max(1, Math.min(height, all.high - all.low));
    this.low = Math.max(all.low, Math.min(low, all.high - height));
    this.high = this.low + height;
    view.redraw();
  }

  /** @param {number} factor @param {number} up */
  zoomRows(factor, up) {
    const height = this.high - this.low;
    this.showRows(Number.isFinite(factor) ? this.low + height * up * (1 - factor) : 0, height * factor);
  }

  /** @param {number} share */
  panRows(share) {
    this.showRows(this.low + (this.high - this.low) * share, this.high - this.low);
  }

  rows() {
    const step = 2 ** Math.max(0, Math.ceil(Math.log2((this.high - this.low) / 10)));
    const ticks = multiples(this.low - 0.5, this.high - 0.5, step).map((row) => ({ at: row + 0.5, text: showNumber(row + 0) }));
    return { low: this.low, high: this.high, ticks };
  }

  /** The run under the pointer, or failing that within two pixels of it; or -1. @param {number} time @param {number} up */
  runAt(time, up) {
    if (!this.shown) return -1;
    const { firsts, lows, highs, within } = this.shown.runs;
    const row = this.low + up * (this.high - this.low);
    for (const reach of [0, (2 * (view.end - view.begin)) / this.area.width]) {
      const holds = (/** @type {number} */ run) => {
        const block = placeOf(lows.subarray(firsts[run], firsts[run + 1]), row);
        return block >= 0 && row < highs[firsts[run] + block];
      };
      const run = within(time - reach, time + reach).findLast(holds);
      if (run !== undefined) return run;
    }
    return -1;
  }

  /** @param {number} time @param {number} up @returns {Fact[]} */
  factsAt(time, up) {
    const run = this.runAt(time, up);
    if (!this.shown || run < 0) return [];
    const { schedule, runs } = this.shown;
    const end = runs.isCut(run) ? "Interrupted" : "Ran until";
    return [...schedule.facts(runs.jobs[run]), ["Started", showTime(runs.begins[run])], [end, showTime(runs.ends[run])]];
  }

  /** @param {number} time @param {number} up */
  choose(time, up) {
    this.select(this.shown?.runs.jobs[this.runAt(time, up)] ?? -1);
  }

  /** @param {(value: number) => number} y */
  paint(y) {
    if (!this.shown) return;
    const { pen, area, theme } = this;
    const { schedule, runs } = this.shown;
    for (const { color, sides: [begins, ends, lows, highs] } of runs.backdrop) {
      pen.fillStyle = color;
      pen.globalAlpha = 0.6;
      begins.forEach((begin, at) => {
        const [left, right] = this.sides(begin, ends[at]);
        if (right - left > 0.2) pen.fillRect(left, y(highs[at]), right - left, y(lows[at]) - y(highs[at]));
      });
    }
    pen.globalAlpha = 1;
    const visible = runs.within(view.begin, view.end);
    if (visible.length > MOST_SHAPES) this.paintPixels(this.shown, visible);
    else this.paintShapes(this.shown, visible, y);

    pen.strokeStyle = pen.fillStyle = theme.ink;
    pen.lineWidth = 2;
    for (let run = placeOf(runs.jobs, this.chosen); runs.jobs[run] === this.chosen; run--) {
      const [left, right] = this.sides(runs.begins[run], runs.ends[run]);
      for (let block = runs.firsts[run]; block < runs.firsts[run + 1] && right >= left; block++) {
        pen.strokeRect(left, y(runs.highs[block]), right - left, y(runs.lows[block]) - y(runs.highs[block]));
      }
    }
    const { capacity, high } = schedule.packed.rows;
    if (high > capacity) pen.fillRect(area.left, y(capacity), area.width, 1);
  }

  /** The left and right of a stretch of time, cut to just outside the chart. @param {number} begin @param {number} end */
  sides(begin, end) {
    return [Math.max(this.x(begin), this.area.left - 2), Math.min(this.x(end), this.area.left + this.area.width + 2)];
  }

  /** @param {NonNullable<Gantt["shown"]>} shown @param {Uint32Array} visible @param {(value: number) => number} y */
  paintShapes({ schedule, runs, classes, colors }, visible, y) {
    const { pen } = this;
    pen.textAlign = "center";
    for (const run of visible) {
      const job = runs.jobs[run];
      const [left, right] = this.sides(runs.begins[run], runs.ends[run]);
      const [width, color] = [right - left, colors[classes[job]]];
      let label = width > 16 ? schedule.cell("job_id", job) : "";
      pen.globalAlpha = this.matches && !this.matches[job] ? 0.15 : 1;
      for (let block = runs.firsts[run]; block < runs.firsts[run + 1]; block++) {
        const top = y(runs.highs[block]);
        const height = y(runs.lows[block]) - top;
        pen.fillStyle = color;
        pen.fillRect(left, top, width > 3 ? width - 0.7 : Math.max(width, 0.4), height > 3 ? height - 0.7 : height);
        if (runs.isCut(run)) {
          pen.fillStyle = this.theme.ink;
          pen.fillRect(right - Math.min(2, width / 2), top, Math.min(2, width / 2), height);
        }
        if (label && height >= 12 && pen.measureText(label).width + 4 <= width) {
          const [red, green, blue] = channels(color);
          pen.fillStyle = 0.299 * red + 0.587 * green + 0.114 * blue > 128 ? "#111" : "#fff";
          pen.fillText(label, left + width / 2, top + height / 2);
          label = "";
        }
      }
    }
    pen.globalAlpha = 1;
  }

  /**
   * Each pixel gets the color of the job at its middle, so most of a million jobs cost one comparison.
   * @param {NonNullable<Gantt["shown"]>} shown @param {Uint32Array} visible
   */
  paintPixels({ runs: { jobs, begins, ends, firsts, lows, highs }, classes, colors }, visible) {
    const { area, buffer, matches, high } = this;
    const [width, height] = [area.width, area.height].map((length) => Math.round(length * this.density()));
    if (this.image.width !== width || this.image.height !== height) {
      this.image = new ImageData(width, height);
      [buffer.width, buffer.height] = [width, height];
    }
    const pixels = new Uint32Array(this.image.data.buffer).fill(0);
    const [full, pale, dim] = [255, 70, 30].map((opacity) => {
      return new Uint32Array(Uint8Array.from(colors.flatMap((color) => [...channels(color), opacity])).buffer);
    });
    const [begin, across, down] = [view.begin, width / (view.end - view.begin), height / (high - this.low)];
    /** @param {Uint32Array} palette @param {boolean} thinToo @param {Uint8Array | null} only */
    const pass = (palette, thinToo, only) => {
      for (let at = 0; at < visible.length; at++) {
        const run = visible[at];
        if (only && !only[jobs[run]]) continue;
        const left = Math.max(0, Math.floor((begins[run] - begin) * across + 0.5)) | 0;
        const right = Math.min(width, Math.max(Math.floor((ends[run] - begin) * across + 0.5), thinToo ? left + 1 : 0)) | 0;
        if (right <= left) continue;
        const color = palette[classes[jobs[run]]];
        for (let block = firsts[run]; block < firsts[run + 1]; block++) {
          const top = Math.floor((high - highs[block]) * down + 0.5);
          const bottom = Math.min(height, Math.max(Math.floor((high - lows[block]) * down + 0.5), thinToo ? top + 1 : 0));
          for (let row = Math.max(0, top); row < bottom; row++) {
            for (let pixel = row * width + left, stop = row * width + right; pixel < stop; pixel++) pixels[pixel] = color;
          }
        }
      }
    };
    if (!matches && visible.length <= MOST_FAINT) pass(pale, true, null);
    pass(matches ? dim : full, false, null);
    if (matches) pass(full, true, matches);
    buffer.getContext("2d")?.putImageData(this.image, 0, 0);
    this.pen.drawImage(buffer, area.left, area.top, area.width, area.height);
  }
}

/** The red, green and blue of `#rrggbb`. @param {string} color */
function channels(color) {
  return [1, 3, 5].map((at) => parseInt(color.slice(at, at + 2), 16));
}
