// A bake's images as textures, each with its top row at v = 0 as glTF has it.

import * as THREE from 'three';
import { EXRLoader } from 'three/addons/loaders/EXRLoader.js';

/** @import {Manifest} from './manifest.js' */

/**
 * @typedef {object} Page
 * @property {THREE.Texture} lightmap
 * @property {number} intensity Irradiance is the lightmap times this.
 * @property {boolean} rgbm And times its alpha.
 * @property {THREE.Texture | null} shadowmask
 * @property {THREE.Texture | null} penumbra
 * @property {THREE.Texture | null} direction
 * @property {number} directionScale
 */

const HALF_MAX = 65504;

/** @param {THREE.Texture} texture */
function prepare(texture) {
  // Smaller levels would blend charts that have nothing to do with each other.
  texture.generateMipmaps = false;
  texture.minFilter = texture.magFilter = THREE.LinearFilter;
  texture.channel = 1;
  texture.needsUpdate = true;
  return texture;
}

/** @param {ArrayBuffer} bytes */
async function fromPng(bytes) {
  const bitmap = await createImageBitmap(new Blob([bytes]), {
    premultiplyAlpha: 'none',
    colorSpaceConversion: 'none',
  });
  const texture = new THREE.Texture(bitmap);
  texture.flipY = false;
  return prepare(texture);
}

/**
 * Every GPU filters halves, but sunlight overflows them, so they are stored divided by `intensity`.
 * @param {ArrayBuffer} bytes
 */
function fromExr(bytes) {
  const { data, width, height } = new EXRLoader().setDataType(THREE.FloatType).parse(bytes);
  const values = /** @type {Float32Array} */ (data);
  let brightest = 2 ** -100;
  for (let i = 0; i < values.length; i++) {
    brightest = i % 4 < 3 ? Math.max(Math.abs(values[i]), brightest) : brightest;
  }
  const intensity = 2 ** Math.ceil(Math.log2(brightest / HALF_MAX));
  const halves = new Uint16Array(values.length);
  for (let i = 0; i < values.length; i++) {
    halves[i] = THREE.DataUtils.toHalfFloat(i % 4 < 3 ? values[i] / intensity : 1);
  }
  const texture = new THREE.DataTexture(halves, width, height, THREE.RGBAFormat);
  texture.type = THREE.HalfFloatType;
  texture.flipY = true; // EXRLoader gives the bottom row first.
  return { texture: prepare(texture), intensity };
}

/**
 * Prefers the smaller files of a `three` export, if the bake has one.
 * @param {Manifest} manifest
 * @param {number} index
 * @param {(name: string) => Promise<ArrayBuffer>} read
 * @returns {Promise<Page>}
 */
export async function loadPage(manifest, index, read) {
  const atlas = manifest.atlases[index];
  const preset = manifest.exports.find(({ engine }) => engine === 'three');
  const { lightmap, exposure } = preset?.atlases[index] ?? { ...atlas, exposure: 1 };
  const rgbm = preset?.format === 'rgbm';
  const [light, shadowmask, penumbra, direction] = await Promise.all([
    read(lightmap).then(async (bytes) =>
      rgbm ? { texture: await fromPng(bytes), intensity: 1 } : fromExr(bytes),
    ),
    atlas.shadowmask === null ? null : read(atlas.shadowmask).then(fromPng),
    atlas.penumbra === null ? null : read(atlas.penumbra).then(fromPng),
    atlas.direction === null ? null : read(atlas.direction).then(fromExr),
  ]);
  return {
    lightmap: light.texture,
    intensity: light.intensity / exposure / (preset?.scale ?? 1),
    rgbm,
    shadowmask,
    penumbra,
    direction: direction?.texture ?? null,
    directionScale: direction?.intensity ?? 1,
  };
}
