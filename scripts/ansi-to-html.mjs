// Turns a captured terminal screen on stdin into a page with one box for each cell, so that no font can shift a column.
import { readFileSync } from "node:fs";

const [ink, paper] = process.argv[2] === "light" ? ["#1c2330", "#ffffff"] : ["#dfe4ee", "#12161f"];
const BASIC = ["#000", "#e5534b", "#46b364", "#d6a43a", "#4c8fe8", "#b07ae8", "#39b8bd", "#ccc", "#7a8394"];

/** @typedef {{color?: string, bold?: boolean, reverse?: boolean}} Pen */

/** @param {Pen} pen @param {number[]} codes @returns {Pen} */
function restyle(pen, [code, ...rest]) {
  if (code === undefined) return pen;
  if (code === 38) return restyle({ ...pen, color: `rgb(${rest.slice(1, 4)})` }, rest.slice(4));
  /** @type {Record<number, Pen>} */
  const changes = { 1: { bold: true }, 22: { bold: false }, 7: { reverse: true }, 27: { reverse: false }, 39: { color: undefined }, 90: { color: BASIC[8] } };
  return restyle(code === 0 ? {} : { ...pen, ...(code >= 30 && code <= 37 ? { color: BASIC[code - 30] } : changes[code]) }, rest);
}

/** Blocks and braille are drawn, as terminals draw them. @param {string} char @returns {string | undefined} */
function shape(char) {
  const code = char.codePointAt(0) ?? 0;
  const box = (/** @type {string} */ size) => `<rect ${size} shape-rendering="crispEdges"/>`;
  if (code >= 0x2581 && code <= 0x2588) return box(`width="9" height="18" y="${18 - (code - 0x2580) * 2.25}"`);
  if (code >= 0x2589 && code <= 0x258f) return box(`height="18" width="${((0x2590 - code) * 9) / 8}"`);
  if (code >= 0x2591 && code <= 0x2593) return box(`width="9" height="18" opacity="${[0.22, 0.45, 0.68][code - 0x2591]}"`);
  if (code < 0x2800 || code > 0x28ff) return undefined;
  const dots = [[0, 0], [0, 1], [0, 2], [1, 0], [1, 1], [1, 2], [0, 3], [1, 3]];
  return dots.map(([x, y], bit) => (code >> bit) & 1 ? `<circle cx="${2.25 + x * 4.5}" cy="${2.25 + y * 4.5}" r="1.5"/>` : "").join("");
}

/** @type {Pen} */
let pen = {};
let body = "";
for (const [, codes, char] of readFileSync(0, "utf8").matchAll(/\x1b\[([\d;]*)m|([^])/gu)) {
  if (char === undefined) pen = restyle(pen, codes.split(";").map(Number));
  else if (char === "\n") body += "<br>";
  else {
    const colors = pen.reverse ? `color:${paper};background:${pen.color ?? ink}` : `color:${pen.color ?? ink}`;
    const drawn = shape(char);
    body += `<i style="${colors};font-weight:${pen.bold ? 700 : 400}">${drawn ? `<svg width="9" height="18" fill="currentColor">${drawn}</svg>` : `&#${char.codePointAt(0)};`}</i>`;
  }
}
console.log(`<!doctype html><meta charset="utf-8"><body style="margin:16px;background:${paper};font:15px/18px 'DejaVu Sans Mono',monospace;white-space:pre">` +
  `<style>i{display:inline-block;width:9px;height:18px;font-style:normal;vertical-align:top}svg{display:block}</style>${body}`);
