// A scene that is quick to bake and to draw: a coloured room that is lit through its skylight.

import { writeFile } from 'node:fs/promises';
import { join } from 'node:path';

/** @type {[string, string, string[]][]} A name, a colour, and corners that go anticlockwise. */
const QUADS = [
  ['Floor', '0.6 0.4 0.2', ['0 0 0', '0 0 6', '8 0 6', '8 0 0']],
  ['Ceiling', '0.8 0.8 0.8', ['0 3 0', '5 3 0', '5 3 6', '0 3 6']],
  ['Wall-north', '0.7 0.1 0.1', ['0 0 0', '8 0 0', '8 3 0', '0 3 0']],
  ['Wall-south', '0.1 0.5 0.1', ['0 0 6', '0 3 6', '8 3 6', '8 0 6']],
  ['Wall-west', '0.1 0.2 0.7', ['0 0 0', '0 3 0', '0 3 6', '0 0 6']],
  ['Wall-east', '0.7 0.7 0.2', ['8 0 0', '8 0 6', '8 3 6', '8 3 0']],
];

/**
 * Returns the scene's path.
 * @param {string} folder
 */
export async function writeRoom(folder) {
  const materials = QUADS.flatMap(([name, colour]) => [`newmtl ${name}`, `Kd ${colour}`]);
  const objects = QUADS.flatMap(([name, , corners]) => [
    `o ${name}`,
    `usemtl ${name}`,
    ...corners.map((corner) => `v ${corner}`),
    'f -4 -3 -2 -1',
  ]);
  await writeFile(join(folder, 'room.mtl'), [...materials, ''].join('\n'));
  await writeFile(join(folder, 'room.obj'), ['mtllib room.mtl', ...objects, ''].join('\n'));
  return join(folder, 'room.obj');
}
