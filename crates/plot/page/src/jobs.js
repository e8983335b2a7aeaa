// The jobs of one schedule: their columns, their runs on rows of resources, and searching them.

/** Runs are passed over so many at a time when none of them is in view. */
const CHUNK = 256;

/** @typedef {{numbers: Float64Array, words: string[] | null}} JobColumn */

class Schedule {
  /** @type {Map<string, Promise<JobColumn>>} */
  loading = new Map();
  /** The columns that are unpacked so far. @type {Record<string, JobColumn>} */
  columns = {};

  /** @param {PackedSchedule} packed */
  constructor(packed) {
    this.packed = packed;
  }

  /** Unpacks a column, once. One that the schedule lacks is empty. @param {string} name */
  column(name) {
    /** @returns {Promise<JobColumn>} */
    const load = async (/** @type {PackedColumn | undefined} */ packed) => {
      if (!packed) return { numbers: new Float64Array(), words: null };
      const words = packed.words ? JSON.parse(new TextDecoder().decode(await inflate(packed.words))) : null;
      return (this.columns[name] = { numbers: await unpack(packed.numbers), words });
    };
    const column = this.loading.get(name) ?? load(this.packed.columns[name]);
    this.loading.set(name, column);
    return column;
  }

  /** A job's cell as text, or "" if it is unknown or not unpacked yet. @param {string} name @param {number} job */
  cell(name, job) {
    const value = this.columns[name]?.numbers[job] ?? NaN;
    if (Number.isNaN(value)) return "";
    const show = { time: showTime, duration: showDuration, amount: showNumber, name: String };
    return this.columns[name].words?.[value] ?? show[this.packed.columns[name].kind](value);
  }

  /** @param {number} job @returns {Fact[]} */
  facts(job) {
    const fact = (/** @type {string} */ name) => /** @type {Fact} */ ([this.packed.columns[name].label, this.cell(name, job)]);
    return Object.keys(this.packed.columns).map(fact).filter(([, value]) => value !== "");
  }

  /** The class of each job. @param {Coloring} coloring */
  async classify({ column, classes }) {
    const { numbers, words } = await this.column(column);
    const last = classes.length - 1;
    const named = new Map(classes.map(({ word }, at) => [word, at]));
    const ofWord = words?.map((word) => named.get(word) ?? last);
    const starts = classes.map(({ from }) => from ?? 0);
    const result = new Uint8Array(this.packed.count).fill(last);
    for (let job = 0; job < numbers.length; job++) {
      if (ofWord) result[job] = ofWord[numbers[job]] ?? last;
      else if (classes[0].word !== undefined) result[job] = named.get(String(numbers[job])) ?? last;
      else result[job] = Math.max(0, placeOf(starts, numbers[job]));
    }
    return result;
  }

  /**
   * The jobs whose id, name, user or account is `query`; if there are none, those where one holds it.
   * @param {string} query
   */
  async search(query) {
    const columns = await Promise.all(["job_id", "name", "user", "account"].map((name) => this.column(name)));
    const wanted = query.toLowerCase();
    const matches = new Uint8Array(this.packed.count);
    for (const exact of [true, false]) {
      const fits = (/** @type {string} */ word) => (exact ? word.toLowerCase() === wanted : word.toLowerCase().includes(wanted));
      for (const { numbers, words } of columns) {
        const fitting = words?.map(fits);
        if (!fitting && !/^\d+$/.test(wanted)) continue;
        const number = Number(wanted);
        for (let job = 0; job < numbers.length; job++) {
          const value = numbers[job];
          if (fitting ? fitting[value] : exact ? value === number : fits(String(value))) matches[job] = 1;
        }
      }
      if (matches.includes(1)) break;
    }
    return matches;
  }

  /** The runs, in the order of their jobs; the blocks of a run are `firsts[run]` up to `firsts[run + 1]`. */
  async runs() {
    const [[jobs, begins, ends, shapes, lows, highs], [submit, wait, runtime], backdrop] = await Promise.all([
      Promise.all(this.packed.runs.map(unpack)),
      Promise.all(["submit", "wait", "runtime"].map(async (name) => (await this.column(name)).numbers)),
      Promise.all(this.packed.backdrop.map(async (part) => ({ ...part, sides: await Promise.all(part.sides.map(unpack)) }))),
    ]);
    const firsts = new Uint32Array(jobs.length + 1);
    const earliest = new Float64Array(Math.ceil(jobs.length / CHUNK)).fill(Infinity);
    const latest = earliest.map(() => -Infinity);
    for (let run = 0; run < jobs.length; run++) {
      const job = jobs[run];
      const chunk = Math.floor(run / CHUNK);
      begins[run] += (submit[job] || 0) + (wait[job] || 0);
      ends[run] += begins[run] + (runtime[job] || 0);
      if (begins[run] < earliest[chunk]) earliest[chunk] = begins[run];
      if (ends[run] > latest[chunk]) latest[chunk] = ends[run];
      firsts[run + 1] = firsts[run] + (shapes[run] >> 1);
      for (let block = firsts[run], below = 0; block < firsts[run + 1]; block++) {
        lows[block] += below;
        below = highs[block] += lows[block];
      }
    }
    const found = new Uint32Array(jobs.length);
    /** The runs that overlap a stretch of time, until the next call. @param {number} begin @param {number} end */
    const within = (begin, end) => {
      let count = 0;
      for (let chunk = 0; chunk < earliest.length; chunk++) {
        if (earliest[chunk] > end || latest[chunk] < begin) continue;
        for (let run = chunk * CHUNK, stop = Math.min(jobs.length, run + CHUNK); run < stop; run++) {
          if (begins[run] <= end && ends[run] >= begin) found[count++] = run;
        }
      }
      return found.subarray(0, count);
    };
    const isCut = (/** @type {number} */ run) => (shapes[run] & 1) === 1;
    return { jobs, begins, ends, firsts, lows, highs, backdrop, within, isCut };
  }
}

/** @typedef {Awaited<ReturnType<Schedule["runs"]>>} Runs */
