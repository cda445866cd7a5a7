// Turns lanes into rows of pixels, which is far quicker than drawing a rectangle for each phase.

import { endOf } from './history.js';

/** @import {Attempt} from './history.js' */

export const PHASES = ['transfer', 'setup', 'work'];
export const MIN_SEPARATE_WIDTH = 3;

/**
 * Adds the share of each column that lies between two places.
 * @param {Float32Array} cover
 * @param {number} from
 * @param {number} to
 */
function spread(cover, from, to) {
  const end = Math.min(to, cover.length);
  for (let column = Math.max(Math.floor(from), 0); column < end; column++) {
    cover[column] += Math.min(to, column + 1) - Math.max(from, column);
  }
}

/**
 * A picture with a row for each lane. Each pixel takes the phase that fills most of it. A transfer
 * runs beside the lane's other tasks, so it shows only where the thread had nothing else to do.
 * @param {Attempt[][]} lanes
 * @param {{from: number, to: number, width: number}} view The times at the edges, and the pixels.
 * @param {string[]} colours Of the phases, as #rrggbb.
 */
export function drawStrips(lanes, { from, to, width }, colours) {
  const image = new ImageData(width, Math.max(lanes.length, 1));
  const pixels = new DataView(image.data.buffer);
  const inks = colours.map((colour) => parseInt(`${colour.slice(1)}ff`, 16));
  const [transfer, setup, work] = PHASES.map(() => new Float32Array(width));
  const gaps = new Uint8Array(width);
  const scale = width / (to - from);
  lanes.forEach((attempts, row) => {
    [transfer, setup, work, gaps].forEach((columns) => columns.fill(0));
    for (const attempt of attempts) {
      const start = (attempt.start - from) * scale;
      const ready = start + attempt.setup * scale;
      const end = (endOf(attempt) - from) * scale;
      spread(transfer, start - attempt.download * scale, start);
      spread(setup, start, ready);
      spread(work, ready, end);
      spread(transfer, end, end + attempt.upload * scale);
      if (end - start > MIN_SEPARATE_WIDTH && end >= 1 && end <= width) {
        gaps[Math.round(end) - 1] = 1;
      }
    }
    for (let x = 0; x < width; x++) {
      if (gaps[x] === 0 && transfer[x] + setup[x] + work[x] > 0) {
        const waited = Math.min(transfer[x], 1 - setup[x] - work[x]);
        const phase = waited > Math.max(setup[x], work[x]) ? 0 : setup[x] > work[x] ? 1 : 2;
        pixels.setUint32(4 * (row * width + x), inks[phase]);
      }
    }
  });
  const canvas = new OffscreenCanvas(image.width, image.height);
  canvas.getContext('2d')?.putImageData(image, 0, 0);
  return canvas;
}
