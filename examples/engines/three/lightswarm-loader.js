// Loads a lightswarm output folder into three.js.
//
//   const bake = await new LightswarmLoader().loadAsync('baked/');
//   scene.add(bake.scene);

import * as THREE from 'three';
import { GLTFLoader } from 'three/addons/loaders/GLTFLoader.js';
import { bindLightmap, bindProbe, matteCopy } from './materials.js';
import { loadPage } from './pages.js';
import { DepthMap, ProbeGrid } from './records.js';

/** @import {Manifest, ManifestLight, Mapping, StationaryLight} from './manifest.js' */
/** @import {GLTF} from 'three/addons/loaders/GLTFLoader.js' */
/** @import {LitMaterial} from './materials.js' */
/** @import {Page} from './pages.js' */

/**
 * @typedef {object} Options
 * @property {boolean} [matte] Show every surface as the bake saw it, without gloss or metal.
 * @property {GLTFLoader} [gltfLoader] One that has the decoders or plugins that the scene needs.
 */

export class LightswarmLoader extends THREE.Loader {
  /**
   * @param {Options} [options]
   * @param {THREE.LoadingManager} [manager]
   */
  constructor(options = {}, manager = undefined) {
    super(manager);
    this.options = options;
  }

  /**
   * @param {string} folder
   * @returns {Promise<Bake>}
   */
  async loadAsync(folder) {
    const base = this.path + folder.replace(/([^/])$/, '$1/');
    const files = new THREE.FileLoader(this.manager)
      .setResponseType('arraybuffer')
      .setRequestHeader(this.requestHeader)
      .setWithCredentials(this.withCredentials);
    /** @param {string} name */
    const read = async (name) => /** @type {ArrayBuffer} */ (await files.loadAsync(base + name));

    /** @type {Manifest} */
    const manifest = JSON.parse(new TextDecoder().decode(await read('manifest.json')));
    if (manifest.format !== 1) {
      throw new Error(`${base}manifest.json has format ${manifest.format}; this loader reads 1`);
    }
    const gltfLoader = this.options.gltfLoader ?? new GLTFLoader(this.manager);
    const [gltf, pages, probes] = await Promise.all([
      read('scene.glb').then((bytes) => gltfLoader.parseAsync(bytes, base)),
      Promise.all(manifest.atlases.map((_, index) => loadPage(manifest, index, read))),
      manifest.probes && read(manifest.probes.file).then((bytes) => new ProbeGrid(bytes)),
    ]);
    const bake = new Bake(manifest, gltf, pages, probes, read);
    await bake.bind(this.options.matte ?? false);
    return bake;
  }

  /**
   * @param {string} folder
   * @param {(bake: Bake) => void} onLoad
   * @param {unknown} [_onProgress] The loading manager reports progress.
   * @param {(error: unknown) => void} [onError]
   */
  load(folder, onLoad, _onProgress, onError) {
    this.loadAsync(folder).then(onLoad, onError);
  }
}

/**
 * What three.js made of one glTF node, without the nodes below it.
 * @param {THREE.Object3D} node
 * @param {Set<THREE.Object3D>} nodes
 * @returns {THREE.Object3D[]}
 */
function partsOf(node, nodes) {
  const own = node.children.filter((child) => !nodes.has(child));
  return [node, ...own.flatMap((child) => partsOf(child, nodes))];
}

/**
 * @param {THREE.Object3D} object
 * @returns {object is THREE.Mesh<THREE.BufferGeometry, LitMaterial>}
 */
function takesLight(object) {
  return object instanceof THREE.Mesh && 'emissive' in object.material;
}

export class Bake {
  #read;
  /** @type {Promise<DepthMap[]> | undefined} */
  #depthMaps;
  /** @type {Map<ManifestLight, StationaryLight>} */
  #stationary = new Map();

  /**
   * @param {Manifest} manifest
   * @param {GLTF} gltf
   * @param {Page[]} pages
   * @param {ProbeGrid | null} probes
   * @param {(name: string) => Promise<ArrayBuffer>} read
   */
  constructor(manifest, gltf, pages, probes, read) {
    this.manifest = manifest;
    this.gltf = gltf;
    this.scene = gltf.scene;
    this.pages = pages;
    this.probes = probes;
    this.#read = read;
    /** @type {Map<THREE.Mesh, Mapping>} Each lightmapped mesh, with its entry in the manifest. */
    this.mappings = new Map();
    for (const light of manifest.lights) {
      if (light.shadow_channel !== null && light.source !== null) {
        const intensity = new THREE.Color().fromArray(light.source.intensity);
        this.#stationary.set(light, { ...light, source: light.source, intensity });
      }
    }
    /** Change a light's `intensity` to dim or tint it; its bounce stays as baked. */
    this.stationaryLights = [...this.#stationary.values()];
  }

  /**
   * The loader calls this.
   * @param {boolean} matte
   */
  async bind(matte) {
    /** @type {THREE.Object3D[]} */
    const nodes = await this.gltf.parser.getDependencies('node');
    const nodeSet = new Set(nodes);
    for (const light of this.manifest.lights) {
      const baked = light.mobility !== 'movable' && light.node !== null;
      for (const part of baked ? partsOf(nodes[Number(light.node)], nodeSet) : []) {
        if (part instanceof THREE.Light) {
          part.layers.disableAll(); // Unlike `visible`, this leaves its children in sight.
        }
      }
    }
    if (this.stationaryLights.length > 0) {
      // three.js prepares a material for highlights only if the scene has a light of its own.
      this.scene.add(new THREE.DirectionalLight(0x000000, 0));
    }
    for (const mapping of this.manifest.mappings) {
      for (const mesh of partsOf(nodes[mapping.node], nodeSet).filter(takesLight)) {
        this.mappings.set(mesh, mapping);
      }
    }
    await this.#bindMaterials(matte);
  }

  /** @param {boolean} matte */
  async #bindMaterials(matte) {
    /** @type {Map<string, LitMaterial>} */
    const shared = new Map();
    /** @type {THREE.Object3D[]} */
    const objects = [];
    this.scene.traverse((object) => objects.push(object));
    for (const mesh of objects.filter(takesLight)) {
      const mapping = this.mappings.get(mesh);
      const key = `${mesh.material.uuid} ${mapping?.atlas} ${mapping?.stationary_lights}`;
      let material = shared.get(key);
      if (material === undefined) {
        material = this.#copyMaterial(mesh.material, matte);
        shared.set(key, material);
        if (mapping !== undefined) {
          const listed = (mapping.stationary_lights ?? []).map((i) => this.manifest.lights[i]);
          const lights = listed.flatMap((light) => this.#stationary.get(light) ?? []);
          bindLightmap(material, this.scene, this.pages[mapping.atlas], lights);
        }
      }
      mesh.material = material;
      if (mapping === undefined) {
        await this.#lightMesh(mesh, true);
      }
    }
  }

  /**
   * @param {LitMaterial} material
   * @param {boolean} matte
   */
  #copyMaterial(material, matte) {
    const copy = matte ? matteCopy(material) : material.clone();
    if (this.gltf.parser.associations.get(material)?.materials === undefined) {
      // glTF's default is a white metal, but the bake took it for a matte grey.
      copy.color.setScalar(0.5);
      if ('metalness' in copy) {
        copy.metalness = 0;
      }
    }
    return copy;
  }

  /**
   * Lights the meshes of a moving object by the probes and the stationary lights, as found at each
   * mesh's middle whenever it is drawn. Without probes, the bake's typical irradiance stands in.
   * @param {THREE.Object3D} object
   */
  async light(object) {
    /** @type {THREE.Object3D[]} */
    const objects = [];
    object.traverse((each) => objects.push(each));
    await Promise.all(objects.filter(takesLight).map((mesh) => this.#lightMesh(mesh, false)));
  }

  /**
   * @param {THREE.Mesh<THREE.BufferGeometry, LitMaterial>} mesh
   * @param {boolean} baked It may be in the depth maps, where it would shadow its own middle.
   */
  async #lightMesh(mesh, baked) {
    const lights = this.stationaryLights;
    this.#depthMaps ??= Promise.all(
      lights.map(async (light) => new DepthMap(await this.#read(String(light.depth_map)), light)),
    );
    const depthMaps = await this.#depthMaps;
    mesh.material = mesh.material.clone();
    const { sh, visible } = bindProbe(mesh.material, this.scene, lights);
    sh[0].setScalar(this.manifest.preview.ambient * 2 * Math.sqrt(Math.PI));
    mesh.geometry.computeBoundingSphere();
    const bounds = new THREE.Sphere();
    const toBake = new THREE.Matrix4();
    const toward = new THREE.Vector3();
    mesh.onBeforeRender = () => {
      toBake.copy(this.scene.matrixWorld).invert().multiply(mesh.matrixWorld);
      bounds.copy(mesh.geometry.boundingSphere ?? bounds).applyMatrix4(toBake);
      this.probes?.sample(bounds.center, sh);
      lights.forEach(({ source }, i) => {
        if (source.type === 'sun') {
          toward.fromArray(source.direction).multiplyScalar(-bounds.radius);
        } else {
          toward.fromArray(source.position).sub(bounds.center).clampLength(0, bounds.radius);
        }
        const point = baked ? toward.add(bounds.center) : bounds.center;
        visible[i] = depthMaps[i].shadows(point) ? 0 : 1;
      });
    };
  }

  /** Frees what the scene holds on the GPU. */
  dispose() {
    /** @type {object[]} */
    const owners = [...this.pages];
    this.scene.traverse((object) => {
      if (object instanceof THREE.Mesh) {
        object.geometry.dispose();
        object.material.dispose();
        owners.push(object.material);
      }
    });
    for (const value of owners.flatMap(Object.values)) {
      if (value instanceof THREE.Texture) {
        value.dispose();
      }
    }
  }
}
