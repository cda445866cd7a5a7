// Readers for a bake's depth maps and probes, as docs/formats.md lays them out.

import { DataUtils, MathUtils } from 'three';

/** @import {Vector3} from 'three' */
/** @import {ManifestLight} from './manifest.js' */

/** How far a stationary light reaches before static geometry stops it. */
export class DepthMap {
  /**
   * @param {ArrayBuffer} bytes
   * @param {ManifestLight} light
   */
  constructor(bytes, light) {
    this.matrix = new Float32Array(bytes, 0, 16);
    this.width = new DataView(bytes).getInt32(64, true);
    this.height = new DataView(bytes).getInt32(68, true);
    this.depths = new Uint16Array(bytes, 76, this.width * this.height);
    this.projection = light.projection;
    this.bias = light.depth_bias ?? 0;
  }

  /** @param {Vector3} point In the space of scene.glb. */
  shadows(point) {
    const m = this.matrix;
    const [x, y, z, w] = [0, 4, 8, 12].map(
      (i) => m[i] * point.x + m[i + 1] * point.y + m[i + 2] * point.z + m[i + 3],
    );
    let [u, v, depth] = [x, y, z];
    if (this.projection === 'perspective') {
      [u, v, depth] = [x / w, y / w, w];
    } else if (this.projection === 'equirectangular') {
      u = 0.5 + Math.atan2(z, x) / (2 * Math.PI);
      v = Math.atan2(Math.hypot(x, z), y) / Math.PI;
      depth = Math.hypot(x, y, z);
    }
    if (!(u >= 0 && u <= 1 && v >= 0 && v <= 1)) {
      return false;
    }
    const column = Math.min(Math.floor(u * this.width), this.width - 1);
    const row = Math.min(Math.floor(v * this.height), this.height - 1);
    const stored = DataUtils.fromHalfFloat(this.depths[row * this.width + column]);
    return stored < 1 && depth > stored + this.bias;
  }
}

const PROBES_START = 44;
const PROBE_SIZE = 1 + 9 * 12;

export class ProbeGrid {
  /** @param {ArrayBuffer} bytes */
  constructor(bytes) {
    this.view = new DataView(bytes);
    this.origin = new Float64Array(bytes, 0, 3);
    this.spacing = this.view.getFloat32(24, true);
    this.counts = new Uint32Array(bytes, 28, 3);
  }

  /**
   * Blends the eight probes around a point.
   * @param {Vector3} point In the space of scene.glb.
   * @param {Vector3[]} sh Takes nine coefficients of irradiance.
   */
  sample(point, sh) {
    const place = point
      .toArray()
      .map((value, axis) => (value - this.origin[axis]) / this.spacing)
      .map((value, axis) => MathUtils.clamp(value, 0, this.counts[axis] - 1));
    sh.forEach((coefficient) => coefficient.setScalar(0));
    for (let corner = 0; corner < 8; corner++) {
      let index = 0;
      let weight = 1;
      for (const axis of [2, 1, 0]) {
        const far = (corner >> axis) & 1;
        index = index * this.counts[axis] + (far ? Math.ceil : Math.floor)(place[axis]);
        weight *= far ? place[axis] % 1 : 1 - (place[axis] % 1);
      }
      sh.forEach((coefficient, k) => {
        const at = PROBES_START + index * PROBE_SIZE + 1 + 12 * k;
        coefficient.x += weight * this.view.getFloat32(at, true);
        coefficient.y += weight * this.view.getFloat32(at + 4, true);
        coefficient.z += weight * this.view.getFloat32(at + 8, true);
      });
    }
  }
}
