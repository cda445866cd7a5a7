// A lopsided scene whose light is known in closed form: a floor, and a plate a metre above it,
// under a static lamp, a stationary sun and a stationary spot, without bounces.

import assert from 'node:assert/strict';
import { writeFile } from 'node:fs/promises';
import { join } from 'node:path';
import { Vector3 } from 'three';
import { run, scratchFolder } from '../harness.js';

/** @import {Scope} from '../harness.js' */

/** The floor spans this many metres in x and z around the origin, and so does a picture of it. */
export const SPAN = 8;
export const PIXELS = 128;
export const ALBEDO = [0.8, 0.5, 0.25];

const PLATE = { x: [0, 1.5], z: [-3, -1] };
export const LAMP = { position: new Vector3(-2, 2, 1.5), intensity: [20, 20, 10] };
export const SUN = { toward: new Vector3(-1, 0.6, -0.3).normalize(), intensity: [2, 3, 4] };
const SPOT = { position: new Vector3(2, 3, 1), intensity: [40, 10, 10], outer: 50, range: 7 };

// The plate has normals and the floor has none, so that an engine meets both kinds of mesh.
const OBJ = `mtllib scene.mtl
o Floor
usemtl Clay
v -4 0 4\nv 4 0 4\nv 4 0 -4\nv -4 0 -4
f 1 2 3 4
o Plate
usemtl Clay
v 0 1 -1\nv 1.5 1 -1\nv 1.5 1 -3\nv 0 1 -3
vn 0 1 0
f 5//1 6//1 7//1 8//1
`;

const JOB = `scene: scene.obj
bounces: 0
samples: 256
denoise: false
texels_per_meter: 8
lights:
  Lamp: {type: point, position: [-2, 2, 1.5], intensity: 20, color: [1, 1, 0.5]}
  Sun: {type: sun, direction: [1, -0.6, 0.3], intensity: 4, color: [0.5, 0.75, 1],
        mobility: stationary}
  Spot: {type: spot, position: [2, 3, 1], intensity: 40, color: [1, 0.25, 0.25], range: 7,
         inner_angle: 0, outer_angle: 50, mobility: stationary}
`;

/**
 * @param {Scope} scope
 * @param {string} output
 * @param {string} more Further keys of the job file.
 */
export async function bake(scope, output, more) {
  const folder = await scratchFolder(scope);
  await writeFile(join(folder, 'scene.obj'), OBJ);
  await writeFile(join(folder, 'scene.mtl'), `newmtl Clay\nKd ${ALBEDO.join(' ')}\n`);
  await writeFile(join(folder, 'job.yaml'), JOB + more);
  const job = join(folder, 'job.yaml');
  await run(scope, ['bake', job, '-o', output, '--store', join(folder, 'store')]);
}

/**
 * @param {Vector3} point
 * @param {Vector3} toward
 */
function meetsPlate(point, toward) {
  const { x, z } = point.clone().addScaledVector(toward, (1 - point.y) / toward.y);
  return point.y < 1 && x > PLATE.x[0] && x < PLATE.x[1] && z > PLATE.z[0] && z < PLATE.z[1];
}

/**
 * What reaches a point from the lamp, the sun and the spot.
 * @param {Vector3} point
 */
export function arrivals(point) {
  const toLamp = LAMP.position.clone().sub(point);
  const toSpot = SPOT.position.clone().sub(point);
  const outer = Math.cos((SPOT.outer * Math.PI) / 180);
  const cone = Math.max((toSpot.y / toSpot.length() - outer) / (1 - outer), 0) ** 2;
  const reach = Math.max(1 - (toSpot.length() / SPOT.range) ** 4, 0);
  return [
    { toward: toLamp, color: LAMP.intensity, share: 1 / toLamp.lengthSq() },
    { toward: SUN.toward, color: SUN.intensity, share: 1 },
    { toward: toSpot, color: SPOT.intensity, share: (cone * reach) / toSpot.lengthSq() },
  ].map(({ toward, color, share }) => ({
    toward: toward.clone().normalize(),
    irradiance: color.map((value) => value * share),
    shadowed: meetsPlate(point, toward),
  }));
}

/**
 * @param {number} x
 * @param {number} z
 */
function seenFromAbove(x, z) {
  const point = new Vector3(x, 0, z);
  return point.setY(Number(meetsPlate(point, new Vector3(0, 1, 0))));
}

/**
 * Compares a picture from above with the closed form, wherever no edge is near.
 * @param {number[]} picture Radiance as RGBA, with x along the rows and the row of least z first.
 * @param {number} tolerance A share of the true value.
 * @param {{scales?: number[], bent?: Vector3}} [changes] A factor on each light; a shading normal.
 */
export function expectPicture(picture, tolerance, { scales = [1, 1, 1], bent } = {}) {
  const kinds = new Set();
  for (let pixel = 0; pixel < PIXELS * PIXELS; pixel += 7) {
    const [x, z] = [pixel % PIXELS, Math.floor(pixel / PIXELS)].map(
      (index) => ((index + 0.5) / PIXELS - 0.5) * SPAN,
    );
    const around = [0, 1, 2, 3, 4, 5, 6, 7, 8].map((i) => {
      const point = seenFromAbove(x + 0.25 * ((i % 3) - 1), z + 0.25 * (Math.floor(i / 3) - 1));
      return `${point.y} ${arrivals(point).map(({ shadowed }) => shadowed)}`;
    });
    if (new Set(around).size > 1 || Math.max(Math.abs(x), Math.abs(z)) > SPAN / 2 - 0.25) {
      continue;
    }
    kinds.add(around[0]);
    const lights = arrivals(seenFromAbove(x, z));
    ALBEDO.forEach((albedo, channel) => {
      let wanted = 0;
      lights.forEach(({ toward, irradiance, shadowed }, i) => {
        const cosine = Math.max(toward.dot(bent ?? new Vector3(0, 1, 0)), 0);
        wanted += shadowed ? 0 : (scales[i] * irradiance[channel] * cosine * albedo) / Math.PI;
      });
      const got = picture[4 * pixel + channel];
      assert(
        Math.abs(got - wanted) <= tolerance * wanted + 0.002,
        `channel ${channel} at x ${x}, z ${z} is ${got}, not ${wanted}`,
      );
    });
  }
  assert(kinds.size >= 4, 'the plate, open floor and two shadows were all judged');
}
