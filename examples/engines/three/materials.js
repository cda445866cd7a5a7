// Adds baked light to three.js's materials. Stationary lights are worked out here and not by
// three.js, which would shine each on every mesh, and whose cones and ranges are not quite glTF's.

import * as THREE from 'three';

/** @import {StationaryLight} from './manifest.js' */
/** @import {Page} from './pages.js' */
/** @typedef {THREE.MeshStandardMaterial | THREE.MeshLambertMaterial} LitMaterial */

const DECLARATIONS = /* glsl */ `
uniform mat4 bakeToWorld;
#if BAKED_LIGHTS > 0
struct BakedLight {
  vec4 place; // a position and 1, or the way to a sun and 0
  vec3 axis, intensity;
  vec2 cone;
  float inverseRange;
  vec4 channel;
};
uniform BakedLight bakedLights[BAKED_LIGHTS];
uniform float bakedVisible[BAKED_LIGHTS];
#endif
uniform sampler2D bakedShadowmask, bakedPenumbra, bakedDirection;
uniform float bakedDirectionScale;
uniform vec3 bakedSh[9];
`;

const LIGHTING = /* glsl */ `
mat4 bakeToView = viewMatrix * bakeToWorld;
#ifdef BAKED_PROBE
  vec3 n = normalize(geometryNormal * mat3(bakeToView));
  vec3 baked = max(0.282095 * bakedSh[0]
    + 0.488603 * (n.y * bakedSh[1] + n.z * bakedSh[2] + n.x * bakedSh[3])
    + 1.092548 * (n.x * n.y * bakedSh[4] + n.y * n.z * bakedSh[5] + n.x * n.z * bakedSh[7])
    + 0.315392 * (3.0 * n.z * n.z - 1.0) * bakedSh[6]
    + 0.546274 * (n.x * n.x - n.y * n.y) * bakedSh[8], 0.0);
  irradiance += baked;
#else
  vec3 baked = lightMapIrradiance;
  #ifdef BAKED_RGBM
    baked *= lightMapTexel.a;
  #endif
  #ifdef BAKED_DIRECTION
    vec3 mean = texture2D(bakedDirection, vLightMapUv).xyz * bakedDirectionScale;
    float spread = 2.0 * max(1.0 - length(mean), 0.0);
    mean = mat3(bakeToView) * mean / length(bakeToView[0].xyz);
    #ifdef DOUBLE_SIDED
      mean *= faceDirection;
    #endif
    baked *= max(spread + dot(mean, geometryNormal), 0.0)
      / max(spread + dot(mean, nonPerturbedNormal), 1e-4);
  #endif
  irradiance += baked - lightMapIrradiance;
#endif
#if defined(RE_IndirectSpecular) && !defined(USE_ENVMAP)
  radiance += baked * RECIPROCAL_PI; // or a metal would be black
#endif
#if BAKED_LIGHTS > 0
  #ifndef BAKED_PROBE
    vec4 edge = 2.0 * texture2D(bakedShadowmask, vLightMapUv) - 1.0;
    vec4 width = max(texture2D(bakedPenumbra, vLightMapUv), max(fwidth(edge), 0.01));
    vec4 unshadowed = saturate(0.5 + edge / width);
  #endif
  for (int i = 0; i < BAKED_LIGHTS; i++) {
    BakedLight light = bakedLights[i];
    vec3 toward = (bakeToView * light.place).xyz - geometryPosition * light.place.w;
    float away = max(length(toward) / length(bakeToView[0].xyz), 1e-3);
    directLight.direction = normalize(toward);
    float along = -dot(directLight.direction, normalize(mat3(bakeToView) * light.axis));
    directLight.color = light.intensity * pow2(saturate(along * light.cone.x + light.cone.y))
      * saturate(1.0 - pow4(away * light.inverseRange)) / pow2(away);
    #ifdef BAKED_PROBE
      directLight.color *= bakedVisible[i];
    #else
      directLight.color *= dot(unshadowed, light.channel);
    #endif
    directLight.visible = true;
    RE_Direct(directLight, geometryPosition, geometryNormal, geometryViewDir,
      geometryClearcoatNormal, material, reflectedLight);
  }
#endif
`;

/** @param {StationaryLight} light */
function lightUniform({ source, intensity, shadow_channel: channel }) {
  const sun = source.type === 'sun';
  const outer = Math.cos(source.outer_angle ?? 0);
  const slope = 1 / Math.max(Math.cos(source.inner_angle ?? 0) - outer, 0.001);
  return {
    place: sun ? [...source.direction.map((v) => -v), 0] : [...source.position, 1],
    axis: source.direction,
    intensity,
    cone: source.type === 'spot' ? [slope, -outer * slope] : [0, 1],
    inverseRange: sun ? 0 : 1 / (source.range ?? Infinity),
    channel: [0, 1, 2, 3].map((each) => Number(each === channel)),
  };
}

/**
 * @param {LitMaterial} material
 * @param {THREE.Object3D} root Of the bake's scene.
 * @param {StationaryLight[]} lights
 * @param {Record<string, boolean>} switches
 * @param {Record<string, unknown>} values
 */
function extend(material, root, lights, switches, values) {
  material.defines = { ...material.defines, ...switches, BAKED_LIGHTS: lights.length };
  const all = { ...values, bakeToWorld: root.matrixWorld, bakedLights: lights.map(lightUniform) };
  material.onBeforeCompile = (shader) => {
    for (const [name, value] of Object.entries(all)) {
      shader.uniforms[name] = { value };
    }
    shader.fragmentShader = shader.fragmentShader
      .replace('void main() {', `${DECLARATIONS}$&`)
      .replace('#include <lights_fragment_maps>', `$&\n{${LIGHTING}}`);
  };
}

/**
 * @param {LitMaterial} material
 * @param {THREE.Object3D} root
 * @param {Page} page
 * @param {StationaryLight[]} lights Those that have a distance field on the material's meshes.
 */
export function bindLightmap(material, root, page, lights) {
  material.lightMap = page.lightmap;
  material.lightMapIntensity = page.intensity;
  const relit = page.direction !== null && material.normalMap !== null;
  extend(material, root, lights, { BAKED_RGBM: page.rgbm, BAKED_DIRECTION: relit }, {
    bakedShadowmask: page.shadowmask,
    bakedPenumbra: page.penumbra,
    bakedDirection: page.direction,
    bakedDirectionScale: page.directionScale,
  });
}

/**
 * Returns the probe's coefficients and each light's visibility, for the caller to keep up to date.
 * @param {LitMaterial} material
 * @param {THREE.Object3D} root
 * @param {StationaryLight[]} lights
 */
export function bindProbe(material, root, lights) {
  const sh = Array.from({ length: 9 }, () => new THREE.Vector3());
  const visible = lights.map(() => 1);
  extend(material, root, lights, { BAKED_PROBE: true }, { bakedSh: sh, bakedVisible: visible });
  return { sh, visible };
}

/**
 * A Lambertian material with the same colour, emission, normals and alpha. Glass becomes alpha.
 * @param {LitMaterial} material
 */
export function matteCopy(material) {
  const copy = new THREE.MeshLambertMaterial();
  THREE.Material.prototype.copy.call(copy, material);
  const { color, map, emissive, emissiveIntensity, emissiveMap, normalMap, normalScale } = material;
  copy.setValues({ color, map, emissive, emissiveIntensity, emissiveMap, normalMap });
  copy.normalScale.copy(normalScale);
  copy.flatShading = material.flatShading;
  if (material instanceof THREE.MeshPhysicalMaterial && material.transmission > 0) {
    copy.opacity *= 1 - material.transmission;
    copy.transparent = true;
    copy.depthWrite = false;
  }
  return copy;
}
