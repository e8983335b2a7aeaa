// Reading the page's elements and the data packed into it.

/**
 * @template {Element} T
 * @param {string} selector
 * @param {new () => T} type
 * @param {ParentNode} [within]
 */
function find(selector, type, within = document) {
  const found = within.querySelector(selector);
  if (found instanceof type) return found;
  throw new Error(`the page lacks ${selector}`);
}

/**
 * A new element. Strings go in as text, never as markup.
 * @template {keyof HTMLElementTagNameMap} K
 * @param {K} tag
 * @param {Partial<HTMLElementTagNameMap[K]>} properties
 * @param {(Node | string)[]} children
 */
function make(tag, properties = {}, ...children) {
  const element = Object.assign(document.createElement(tag), properties);
  element.append(...children);
  return element;
}

/** @type {PageData} */
const DATA = JSON.parse(find("#data", HTMLScriptElement).text);

/** @param {string} id */
async function inflate(id) {
  const text = atob(find(`#${id}`, HTMLScriptElement).text);
  const bytes = new Uint8Array(text.length);
  for (let at = 0; at < text.length; at++) bytes[at] = text.charCodeAt(at);
  const stream = new DecompressionStream("deflate");
  const writer = stream.writable.getWriter();
  writer.write(bytes);
  writer.close();
  return new Uint8Array(await new Response(stream.readable).arrayBuffer());
}

/** @param {Packed} packed */
async function unpack({ id, count, differences, unit }) {
  const bytes = await inflate(id);
  const values = new Float64Array(count);
  for (let row = 0, at = 0, before = 0; row < count; row++) {
    let byte = bytes[at++];
    let code = byte & 127;
    const odd = byte & 1;
    // Codes outgrow the 32 bits that shifts work on.
    for (let weight = 128; byte > 127; weight *= 128) {
      byte = bytes[at++];
      code += (byte & 127) * weight;
    }
    if (code === 0) {
      values[row] = NaN;
      continue;
    }
    const step = odd ? (code - 1) / 2 : -code / 2;
    before = differences ? before + step : step;
    values[row] = before * unit;
  }
  return values;
}

/**
 * The last place in ascending `values` whose value is at most `value`, or -1.
 * @param {ArrayLike<number>} values
 * @param {number} value
 */
function placeOf(values, value) {
  let [low, high] = [0, values.length];
  while (low < high) {
    const middle = (low + high) >>> 1;
    if (values[middle] <= value) low = middle + 1;
    else high = middle;
  }
  return low - 1;
}
