// The stretch of time in view, and what all charts over it share: axes, gestures and the tooltip.

const view = {
  begin: DATA.time.begin,
  end: DATA.time.end,
  /** @type {Chart[]} */
  charts: [],
  scheduled: false,

  /** Shows as much of a stretch as there is. @param {number} begin @param {number} end */
  show(begin, end) {
    const whole = DATA.time.end - DATA.time.begin;
    const length = Math.min(whole, Math.max(end - begin, 0.01, whole * 1e-9));
    this.begin = Math.max(DATA.time.begin, Math.min(begin, DATA.time.end - length));
    this.end = this.begin + length;
    this.redraw();
  },

  /** @param {number} factor of the length @param {number} [share] of the width, at the point that stays */
  zoom(factor, share = 0.5) {
    const length = this.end - this.begin;
    const begin = this.begin + length * share * (1 - factor);
    if (length * factor >= 0.01) this.show(begin, begin + length * factor);
  },

  /** @param {number} share of the width */
  pan(share) {
    const by = (this.end - this.begin) * share;
    this.show(this.begin + by, this.end + by);
  },

  reset() {
    this.charts.forEach((chart) => chart.zoomRows(Infinity, 0));
    this.show(DATA.time.begin, DATA.time.end);
  },

  /** Draws once in the next frame, however often it is asked. Charts out of sight wait. */
  redraw() {
    this.charts.forEach((chart) => (chart.stale = true));
    if (this.scheduled) return;
    this.scheduled = true;
    requestAnimationFrame(() => {
      this.scheduled = false;
      const round = this.end - this.begin > 10 * MINUTE ? Math.round : (/** @type {number} */ time) => time;
      const range = `${showTime(round(this.begin))} to ${showTime(round(this.end))}`;
      const text = `${DATA.time.label}${ZERO && !DATA.time.offsets ? ` since second ${ZERO}` : ""}: ${range}`;
      document.querySelectorAll(".range").forEach((element) => (element.textContent = text));
      this.charts.forEach((chart) => chart.inSight && chart.refresh());
    });
  },
};

/** @param {Element} list @param {Fact[]} facts */
function listFacts(list, facts) {
  list.replaceChildren(...facts.flatMap(([label, value]) => [make("dt", {}, label), make("dd", {}, value)]));
}

/** Shows facts beside the pointer, or with none, hides the tooltip. @param {Fact[]} facts */
function showTip(facts, x = 0, y = 0) {
  const tip = find("#tip", HTMLElement);
  tip.hidden = facts.length === 0;
  listFacts(tip.firstElementChild ?? tip.appendChild(make("dl", { className: "facts" })), facts);
  const left = x + 16 + tip.offsetWidth < innerWidth ? x + 16 : x - 16 - tip.offsetWidth;
  tip.style.left = `${Math.max(4, left)}px`;
  tip.style.top = `${Math.max(4, Math.min(y + 16, innerHeight - tip.offsetHeight - 4))}px`;
}

let lastScroll = -Infinity;
addEventListener("scroll", (event) => (lastScroll = event.timeStamp), { passive: true });

/** A canvas over the time in view. A kind of chart overrides `rows`, `paint` and `factsAt`. */
class Chart {
  stale = true;
  inSight = false;
  /** The plotting area, in CSS pixels. */
  area = { left: 54, top: 8, width: 1, height: 1 };
  theme = { ink: "", muted: "", grid: "", paper: "" };

  /** @param {Element} parent @param {string} title */
  constructor(parent, title) {
    this.heading = make("h3", {}, title);
    this.legend = make("span", { className: "legend" });
    this.canvas = make("canvas", { tabIndex: 0, role: "img", ariaLabel: `${title}, over time` });
    this.pen = /** @type {CanvasRenderingContext2D} */ (this.canvas.getContext("2d"));
    const bar = make("div", { className: "bar" }, this.heading, this.legend);
    parent.append(make("div", { className: "chart" }, bar, this.canvas));
    this.listen();
    view.charts.push(this);
    new IntersectionObserver((entries) => {
      this.inSight = entries[entries.length - 1].isIntersecting;
      if (this.inSight) this.refresh();
    }).observe(this.canvas);
  }

  /** @param {{name: string, color: string, style?: string}[]} entries */
  explain(entries) {
    const entry = (/** @type {typeof entries[0]} */ { name, color, style = "" }) => {
      const swatch = make("i", { className: style });
      swatch.style.background = style === "rule" ? "var(--ink)" : color;
      return make("span", {}, swatch, name);
    };
    this.legend.replaceChildren(...entries.map(entry));
  }

  /** The range and ticks of the vertical axis. @returns {{low: number, high: number, ticks: Tick[]}} */
  rows() {
    return { low: 0, high: 1, ticks: [] };
  }

  /** @param {(value: number) => number} _y the position of a value */
  paint(_y) {}

  /** @param {number} _time @param {number} _up a share of the height @returns {Fact[]} */
  factsAt(_time, _up) {
    return [];
  }

  /** @param {number} _time @param {number} _up */
  choose(_time, _up) {}

  /** @param {number} _factor @param {number} _up */
  zoomRows(_factor, _up) {}

  /** @param {number} _share */
  panRows(_share) {}

  /** The position of a time. @param {number} time */
  x(time) {
    return this.area.left + ((time - view.begin) / (view.end - view.begin)) * this.area.width;
  }

  refresh() {
    if (!this.stale) return;
    this.stale = false;
    const { canvas, pen, area, theme } = this;
    const [width, height, density] = [canvas.clientWidth, canvas.clientHeight, this.density()];
    [canvas.width, canvas.height] = [Math.round(width * density), Math.round(height * density)];
    Object.assign(area, { width: Math.max(1, width - area.left - 8), height: height - area.top - 34 });
    const style = getComputedStyle(canvas);
    for (const name of /** @type {const} */ (["ink", "muted", "grid", "paper"])) {
      theme[name] = style.getPropertyValue(`--${name}`);
    }
    pen.scale(density, density);
    pen.font = `11px ${style.fontFamily}`;
    pen.textBaseline = "middle";

    const { low, high, ticks } = this.rows();
    const bottom = area.top + area.height;
    const y = (/** @type {number} */ value) => bottom - ((value - low) / (high - low)) * area.height;
    pen.textAlign = "right";
    for (const { at, text } of ticks) {
      pen.fillStyle = theme.grid;
      pen.fillRect(area.left - 4, Math.round(y(at)), area.width + 4, 1);
      pen.fillStyle = theme.ink;
      pen.fillText(text, area.left - 7, y(at));
    }
    this.paintTimeAxis(bottom, width);
    pen.save();
    pen.beginPath();
    pen.rect(area.left, area.top - 1, area.width, area.height + 1);
    pen.clip();
    this.paint(y);
    pen.restore();
    Object.assign(canvas.dataset, { begin: view.begin, end: view.end });
  }

  density() {
    return Math.min(devicePixelRatio, 2);
  }

  /** @param {number} bottom @param {number} width */
  paintTimeAxis(bottom, width) {
    const { pen, area, theme } = this;
    pen.fillStyle = theme.muted;
    pen.fillRect(area.left, bottom, area.width, 1);
    pen.textAlign = "center";
    let taken = 0;
    for (const { at, text, below = "" } of timeTicks(view.begin, view.end, Math.max(2, area.width / 80))) {
      const x = Math.round(this.x(at));
      pen.fillStyle = theme.grid;
      pen.fillRect(x, area.top, 1, area.height);
      const half = Math.max(pen.measureText(text).width, pen.measureText(below).width) / 2;
      const middle = Math.min(x, width - half);
      if (middle - half < taken) continue;
      taken = middle + half + 6;
      pen.fillStyle = theme.muted;
      pen.fillRect(x, bottom, 1, 5);
      pen.fillText(below, middle, bottom + 27);
      pen.fillStyle = theme.ink;
      pen.fillText(text, middle, bottom + 14);
    }
  }

  listen() {
    const { canvas, area } = this;
    const locate = (/** @type {MouseEvent} */ event) => {
      const box = canvas.getBoundingClientRect();
      const across = (event.clientX - box.left - area.left) / area.width;
      const up = 1 - (event.clientY - box.top - area.top) / area.height;
      const inside = across >= 0 && across <= 1 && up >= 0 && up <= 1;
      return { across, up, inside, time: view.begin + across * (view.end - view.begin) };
    };
    /** @type {{across: number, up: number, moved: boolean} | null} */
    let drag = null;
    canvas.addEventListener("pointerdown", (event) => {
      drag = { ...locate(event), moved: false };
      canvas.setPointerCapture(event.pointerId);
    });
    canvas.addEventListener("pointermove", (event) => {
      const { across, up, inside, time } = locate(event);
      if (drag && (drag.moved || Math.hypot((across - drag.across) * area.width, (up - drag.up) * area.height) > 3)) {
        this.panRows(drag.up - up);
        view.pan(drag.across - across);
        drag = { across, up, moved: true };
      }
      showTip(inside && !drag?.moved ? this.factsAt(time, up) : [], event.clientX, event.clientY);
    });
    canvas.addEventListener("pointerup", (event) => {
      const { time, up, inside } = locate(event);
      if (inside && !drag?.moved) this.choose(time, up);
      drag = null;
    });
    canvas.addEventListener("pointercancel", () => (drag = null));
    canvas.addEventListener("pointerleave", () => showTip([]));
    canvas.addEventListener("dblclick", () => view.reset());
    canvas.addEventListener("wheel", (event) => {
      const { across, up, inside } = locate(event);
      const whole = view.end - view.begin >= (DATA.time.end - DATA.time.begin) * 0.999999;
      // Someone who is scrolling down the page does not mean to zoom.
      const passing = event.timeStamp - lastScroll < 250 || (whole && event.deltaY > 0 && !event.shiftKey);
      if (!inside || (passing && !event.ctrlKey)) return;
      event.preventDefault();
      const pixels = event.deltaMode === WheelEvent.DOM_DELTA_PIXEL ? 1 : 30;
      const factor = Math.exp((event.deltaY || event.deltaX) * pixels * (event.ctrlKey ? 0.01 : 0.003));
      if (event.shiftKey) this.zoomRows(factor, up);
      else if (Math.abs(event.deltaX) > Math.abs(event.deltaY)) view.pan((event.deltaX * pixels) / area.width);
      else view.zoom(factor, across);
      showTip([]);
    }, { passive: false });
    canvas.addEventListener("keydown", (event) => {
      /** @type {Record<string, () => void>} */
      const keys = {
        "+": () => view.zoom(0.5),
        "=": () => view.zoom(0.5),
        "-": () => view.zoom(2),
        0: () => view.reset(),
        ArrowLeft: () => view.pan(-0.2),
        ArrowRight: () => view.pan(0.2),
        ArrowUp: () => this.panRows(0.2),
        ArrowDown: () => this.panRows(-0.2),
        "]": () => this.zoomRows(0.5, 0.5),
        "[": () => this.zoomRows(2, 0.5),
      };
      if (!keys[event.key] || event.ctrlKey || event.metaKey) return;
      event.preventDefault();
      keys[event.key]();
    });
  }
}
