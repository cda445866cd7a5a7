// The timeline, given attempts at chosen times in place of those of a real job.

import assert from 'node:assert/strict';
import test from 'node:test';
import { startFarm } from './farm.js';
import { openPage, until } from './harness.js';
import { pointsOf, tipAt } from './timeline.js';

/**
 * Attempts that follow each other on one thread, as the API has them.
 * @param {{work: number, outcome?: string, retry?: boolean, duplicate?: boolean}[]} attempts
 */
function rowsOf(attempts) {
  let clock = 1e15;
  return attempts.map(({ work, outcome = 'done', retry = false, duplicate = false }, task) => {
    const times = [clock, 0, 0, work, 0];
    clock += work;
    return [task, task, outcome, retry, duplicate, 'gather', 'Floor', 'one', 0, ...times];
  });
}

test('an attempt thinner than a pixel is named wherever its mark is drawn', async (t) => {
  const farm = await startFarm(t);
  const id = await farm.submit({ worker: 'shell', tasks: [{ arguments: ['true'] }] });
  const { page } = await openPage(t, { viewport: { width: 1280, height: 900 } });
  const rows = rowsOf([
    { work: 1000000 },
    { work: 100, retry: true },
    { work: 1100000 },
    { work: 100, outcome: 'failed' },
    { work: 1200000 },
    { work: 100, outcome: 'cancelled' },
    { work: 1300000 },
  ]);
  await page.route('**/attempts?*', (route) => {
    const after = Number(new URL(route.request().url()).searchParams.get('after'));
    return route.fulfill({ json: { rows: rows.slice(after + 1), more: false } });
  });
  await page.goto(`${farm.url}jobs/${id}`);
  await page.locator('#lanes').scrollIntoViewIfNeeded();

  /** @param {string} colour */
  async function tipsAlong(colour) {
    const points = await until(colour, async () => {
      const found = await pointsOf(page, colour);
      return found.length > 0 ? found : null;
    });
    const row = points.filter(({ y }) => y === points[points.length >> 1].y);
    const ends = row.filter(({ x }, i) => row[i - 1]?.x !== x - 1 || row[i + 1]?.x !== x + 1);
    const tips = new Set();
    for (const point of ends) {
      tips.add(/Task .*/.exec(await tipAt(page, point))?.[0]);
    }
    return [...tips];
  }
  assert.deepEqual(await tipsAlong('--retry'), ['Task 1: done, a retry']);
  assert.deepEqual(await tipsAlong('--bad'), ['Task 3: failed']);
  assert.deepEqual(await tipsAlong('--dropped'), ['Task 5: cancelled']);
  assert.deepEqual(await tipsAlong('--work'), [0, 2, 4, 6].map((task) => `Task ${task}: done`));
});
