// Numbers, durations and dates as people write them, and round values for ticks.

const [MINUTE, HOUR, DAY] = [60, 3600, 86400];
const MONTHS = ["Jan", "Feb", "Mar", "Apr", "May", "Jun", "Jul", "Aug", "Sep", "Oct", "Nov", "Dec"];
const CLOCK_STEPS = [1, 2, 5, 10, 15, 30, 60, 120, 300, 600, 900, 1800, 3600, 7200, 10800, 21600, 43200];
const NUMBERS = new Intl.NumberFormat("en-US", { maximumFractionDigits: 3 });
const SHORT_NUMBERS = new Intl.NumberFormat("en-US", { notation: "compact", maximumSignificantDigits: 4 });
/** Times without dates count from their zero, unless that is decades away, as Unix time's is. */
const ZERO = DATA.time.begin > 20 * 365 * DAY ? Math.floor(DATA.time.begin) : 0;

/** @param {number} value */
function showNumber(value) {
  return Math.abs(value) < 1e6 ? NUMBERS.format(value) : NUMBERS.format(Math.round(value));
}

/** In as many units as it takes: `1d 6h`. @param {number} seconds */
function showDuration(seconds) {
  let rest = Math.round(Math.abs(seconds) * 1000);
  const parts = [];
  for (const [unit, letter] of /** @type {const} */ ([[DAY, "d"], [HOUR, "h"], [MINUTE, "m"]])) {
    if (rest >= unit * 1000) parts.push(Math.floor(rest / (unit * 1000)) + letter);
    rest %= unit * 1000;
  }
  if (rest > 0 || parts.length === 0) parts.push(`${rest / 1000}s`);
  return (seconds < 0 ? "-" : "") + parts.join(" ");
}

/** What to add to `time` to get the wall clock's reading as Unix time. @param {number} time */
function wallOffset(time) {
  const offsets = DATA.time.offsets ?? [[0, 0]];
  return (offsets.findLast(([from]) => from <= time) ?? offsets[0])[1];
}

/** The parts of a date. @param {number} wall */
function dateParts(wall) {
  const date = new Date(Math.round(wall * 1000));
  const month = MONTHS[date.getUTCMonth()];
  const clock = Number.isNaN(date.getTime()) ? "" : date.toISOString().slice(-13, -1).replace(/\.?0*$/, "");
  return { year: `${date.getUTCFullYear()}`, month, day: `${month} ${date.getUTCDate()}`, clock };
}

/** @param {number} time */
function showTime(time) {
  if (!DATA.time.offsets) return showDuration(time - ZERO);
  const { year, day, clock } = dateParts(time + wallOffset(time));
  return `${day}, ${year} ${clock}`;
}

/** The least of 1, 2 or 5 times a power of ten that is at least `least`. @param {number} least */
function roundStep(least) {
  const power = 10 ** Math.floor(Math.log10(least));
  return power * ([1, 2, 5].find((factor) => factor * power >= least) ?? 10);
}

/** @param {number} low @param {number} high @param {number} step */
function multiples(low, high, step) {
  const first = Math.ceil(low / step);
  return Array.from({ length: Math.max(0, Math.floor(high / step) - first + 1) }, (_, at) => (first + at) * step);
}

/**
 * At most about `most` ticks at round times.
 * @param {number} begin @param {number} end @param {number} most
 * @returns {Tick[]}
 */
function timeTicks(begin, end, most) {
  const least = (end - begin) / most;
  const days = Math.max(1, roundStep(least / DAY)) * DAY;
  const step = least < 0.5 ? roundStep(least) : (CLOCK_STEPS.find((step) => step >= least) ?? days);
  if (!DATA.time.offsets) {
    return multiples(begin - ZERO, end - ZERO, step).map((at) => ({ at: at + ZERO, text: showDuration(at) }));
  }
  const [low, high] = [begin + wallOffset(begin), end + wallOffset(end)];
  let walls = multiples(low, high, step);
  if (step > 10 * DAY) {
    const months = [1, 2, 3, 6].find((months) => months * 30.4 * DAY >= least) ?? 12 * Math.ceil(least / (365 * DAY));
    const [first, last] = [low, high].map((wall) => new Date(wall * 1000).getUTCFullYear() * 12);
    walls = multiples(first, last + 11, months).map((month) => Date.UTC(Math.floor(month / 12), month % 12) / 1000);
  }
  let shown = "";
  return walls.filter((wall) => wall >= low && wall <= high).map((wall) => {
    const { year, month, day, clock } = dateParts(wall);
    const text = step > 10 * DAY ? month : step >= DAY ? day : step >= MINUTE ? clock.slice(0, 5) : clock;
    const context = step >= DAY ? year : `${day}, ${year}`;
    const below = context === shown ? "" : context;
    shown = context;
    return { at: wall - wallOffset(wall - wallOffset(begin)), text, below };
  });
}
