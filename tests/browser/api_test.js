// The coordinator's HTTP service, as scripts meet it.

import assert from 'node:assert/strict';
import { spawnSync } from 'node:child_process';
import { randomBytes } from 'node:crypto';
import { once } from 'node:events';
import { readdir, readFile, writeFile } from 'node:fs/promises';
import { connect } from 'node:net';
import { join } from 'node:path';
import test from 'node:test';
import { coordinatorCommand, MARKUP, startFarm } from './farm.js';
import { defer, scratchFolder, start, statusOf, until } from './harness.js';

const TOKEN = 'correct-horse-battery';
const OWN_NETWORK = ['unshare', '-rn', 'sh', '-c', 'ip link set lo up && exec "$@"', 'sh'];

/** @param {string} script It writes the file "out". */
function shellJob(script) {
  return { worker: 'shell', name: MARKUP, tasks: [{ arguments: [script], outputs: 'out' }] };
}

test('only reads, and only under the names of loopback', async (t) => {
  const { url } = await startFarm(t);
  for (const path of ['', 'jobs/1', 'api/v1/jobs', 'metrics', 'farm.js']) {
    for (const host of ['localhost', 'localhost:9', '127.0.0.1:7441', '[::1]:7441']) {
      assert.equal(await statusOf(url, `/${path}`, { host }), 200, `${host} ${path}`);
    }
    for (const host of ['farm.example', 'localhost.example', '127.0.0.1.example:80', '[::1']) {
      assert.equal(await statusOf(url, `/${path}`, { host }), 403, `${host} ${path}`);
    }
    for (const method of ['POST', 'PUT', 'DELETE']) {
      assert.equal((await fetch(url + path, { method, body: '{}' })).status, 405);
    }
    const { headers } = await fetch(url + path, { method: 'HEAD' });
    assert.match(`${headers.get('content-security-policy')}`, /^default-src 'none'; /);
    assert.equal(headers.get('x-content-type-options'), 'nosniff');
  }
  const parts = ['log', 'attempts', 'images', 'channels', 'channels/../../farm.key'];
  const missing = ['0', '7', '-1', '1x', '9'.repeat(30), '%FF', ...parts.map((p) => `7/${p}`)];
  for (const path of missing) {
    assert.equal(await statusOf(url, `/api/v1/jobs/${path}`), 404, path);
  }
  assert.deepEqual(await (await fetch(`${url}api/v1/jobs/7`)).json(), {
    error: 'there is no job 7',
  });
});

test('an address beyond loopback needs a token', async (t) => {
  if (spawnSync(OWN_NETWORK[0], [...OWN_NETWORK.slice(1), 'true']).status !== 0) {
    return t.skip('this user may not make a network namespace');
  }
  const folder = await scratchFolder(t);
  const file = join(folder, 'token');
  await writeFile(file, TOKEN);
  for (const address of ['0.0.0.0:0', '[::]:0', '192.0.2.1:0']) {
    const command = coordinatorCommand(join(folder, 'store'), '127.0.0.1:0', address);
    const refused = start(t, command, {}, OWN_NETWORK);
    await refused.waitFor(/needs a token/);
    assert.equal((await refused.ended).status, 2);
  }
  const command = coordinatorCommand(join(folder, 'store'), '127.0.0.1:0', '0.0.0.0:0');
  await start(t, [...command, '--http-token-file', file], {}, OWN_NETWORK).waitFor(/http:\/\/0/);
});

test('a token guards all but the health check', async (t) => {
  const folder = await scratchFolder(t);
  const file = join(folder, 'token');
  const command = coordinatorCommand(join(folder, 'store'), '127.0.0.1:0', '127.0.0.1:0');
  await writeFile(file, 'short\n');
  for (const [words, path] of Object.entries({ 'at least 16': file, absent: `${file}-absent` })) {
    const { status, err } = await start(t, [...command, '--http-token-file', path]).ended;
    assert.equal(status, 2);
    assert.match(err, new RegExp(words));
  }

  await writeFile(file, `\uFEFF${TOKEN} \r\n`);
  const { url } = await startFarm(t, ['--http-token-file', file]);
  const wrong = [
    '',
    'Bearer ',
    `Bearer ${TOKEN}x`,
    `Bearer ${TOKEN.slice(0, -1)}`,
    `Basic ${btoa(`${TOKEN}:`)}`,
    'Basic !',
  ];
  for (const path of ['/', '/metrics', '/api/v1/agents']) {
    for (const authorization of wrong) {
      assert.equal(await statusOf(url, path, { authorization }), 401, authorization);
    }
    for (const authorization of [`Bearer ${TOKEN}`, `Basic ${btoa(`anyone:${TOKEN}`)}`]) {
      assert.equal(await statusOf(url, path, { authorization, host: 'farm.example' }), 200);
    }
  }
  assert.equal(await statusOf(url, '/healthz', { host: 'farm.example' }), 200);
});

test('the API and the metrics describe a farm', async (t) => {
  const farm = await startFarm(t);
  farm.startAgent('a"b\\c', 2);
  const id = await farm.submit(shellJob('echo hello > out'));
  await farm.run('job', 'wait', `${id}`);
  const waiting = await farm.submit(shellJob('true'), '--group', 'night');

  const shown = JSON.parse(await farm.run('job', 'show', `${id}`, '--json'));
  assert.deepEqual(Object.keys(await farm.api(`jobs/${id}`)).sort(), Object.keys(shown).sort());
  const [jobs, [agent]] = [await farm.api('jobs'), await farm.api('agents')];
  assert.deepEqual([jobs[0].name, jobs[0].state, jobs[1].state], [MARKUP, 'done', 'waiting']);
  assert.deepEqual([agent.name, agent.threads, agent.tasks_done], ['a"b\\c', 2, 1]);
  const { columns, rows } = await farm.api(`jobs/${id}/attempts`);
  assert.deepEqual([rows.length, rows[0].length], [1, columns.length]);
  assert.equal(rows[0][columns.indexOf('agent')], agent.name);
  assert.deepEqual((await farm.api(`jobs/${id}/attempts?after=${rows[0][0]}`)).rows, []);

  const metrics = await (await fetch(`${farm.url}metrics`)).text();
  for (const line of [
    'lightswarm_jobs{state="done"} 1',
    'lightswarm_agents{state="idle"} 1',
    'lightswarm_tasks_done_total 1',
    'lightswarm_tasks_queued 1',
    'lightswarm_agent_threads{agent="a\\"b\\\\c"} 2',
    `lightswarm_job_progress_ratio{job_id="${waiting}"} 0`,
  ]) {
    assert(metrics.includes(`\n${line}\n`), `${line} is not in:\n${metrics}`);
  }
  const check = spawnSync('promtool', ['check', 'metrics'], { input: metrics, encoding: 'utf8' });
  if (check.error) {
    t.skip('all passed, but there is no promtool to judge the metrics');
  } else {
    assert.equal(check.status, 0, check.stderr);
  }
});

test('a channel downloads as it was written, or not at all', async (t) => {
  const farm = await startFarm(t);
  farm.startAgent('a');
  const contents = [
    Buffer.alloc(0),
    randomBytes(1000),
    randomBytes(256 << 10),
    Buffer.alloc(3 << 20, 'shrinks a lot'),
    Buffer.from(randomBytes(400001).toString('hex')),
  ];
  await Promise.all(contents.map((content, i) => writeFile(join(farm.folder, `${i}`), content)));
  const tasks = [
    {
      name: 'copy',
      range: { from: 0, to: 4 },
      inputs: '{item}',
      arguments: ['cp {item} {item}.out'],
      outputs: '{item}.out',
    },
  ];
  const id = await farm.submit({ worker: 'shell', tasks });
  await farm.run('job', 'wait', `${id}`);

  /** @param {string} name */
  async function download(name) {
    const response = await fetch(`${farm.url}api/v1/jobs/${id}/channels/${name}`);
    assert.equal(response.headers.get('content-disposition'), 'attachment');
    return Buffer.from(await response.arrayBuffer());
  }
  /** @type {{name: string, size: number}[]} */
  const channels = (await farm.api(`jobs/${id}/channels`)).channels;
  const downloads = await Promise.all(channels.map(({ name }) => download(name)));
  for (const content of contents) {
    assert(downloads.filter((each) => each.equals(content)).length >= 2, `${content.length} bytes`);
  }
  assert.equal(await statusOf(farm.url, `/api/v1/jobs/${id}/channels/junk`), 400);

  const bodies = join(farm.store, 'bodies');
  for (const name of (await readdir(bodies)).filter((each) => each.length === 64)) {
    const bytes = await readFile(join(bodies, name));
    bytes[bytes.length - 9] ^= 1;
    await writeFile(join(bodies, name), bytes);
  }
  for (const { name } of channels.filter(({ size }) => size > 1000 && size < 1 << 20)) {
    await assert.rejects(download(name));
  }
});

test('browsers that stop reading hold up neither a job nor the exit', async (t) => {
  const farm = await startFarm(t);
  farm.startAgent('a');
  const id = await farm.submit(shellJob('head -c 24000000 /dev/urandom > out'));
  await farm.run('job', 'wait', `${id}`);
  /** @type {{name: string, size: number}[]} */
  const channels = (await farm.api(`jobs/${id}/channels`)).channels;
  const large = channels.find(({ size }) => size === 24e6)?.name;
  const get = (/** @type {string} */ path) => `GET ${path} HTTP/1.1\r\nHost: localhost\r\n\r\n`;
  const requests = [
    get(`/api/v1/jobs/${id}/channels/${large}`),
    get('/metrics').repeat(2000),
    'GET /api',
  ];
  for (const request of requests.flatMap((each) => Array(6).fill(each))) {
    const socket = connect(Number(new URL(farm.url).port), '127.0.0.1').on('error', () => {});
    defer(t, () => socket.destroy());
    await once(socket, 'connect');
    socket.pause().write(request);
  }
  const next = await farm.submit(shellJob('echo again > out'));
  await until('the next job', async () => (await farm.api(`jobs/${next}`)).state === 'done');
  assert.equal((await farm.coordinator.stop('SIGTERM')).status, 0);
});
