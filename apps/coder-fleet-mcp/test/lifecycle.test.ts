import { describe, expect, test } from 'vitest';
import { fleetOn } from './fleet.js';

const fix = { agent_name: 'fix' };
const transitions = (writes) => writes().map(({ body }) => body.transition);

describe.each(['chats', 'tasks'])('on %s', (generation) => {
  test('a restart that runs out of time is finished by the next call, with two builds in all', async () => {
    const { coder, call, writes } = await fleetOn(generation, { buildMs: Infinity });
    coder.seedAgent({ name: 'fix' });
    const restart = () => call('restart_agent', { ...fix, timeout_seconds: 1 });
    expect(await restart()).toMatchObject({
      status: 'warning',
      message: expect.stringContaining('has not been started'),
    });
    coder.settle();
    expect((await restart()).message).toContain('now starting');
    expect((await restart()).message).toContain('now starting');
    expect(transitions(writes)).toEqual(['stop', 'start']);
  });

  test('a cancelled restart still starts the workspace', async () => {
    const { coder, call, writes } = await fleetOn(generation, { buildMs: Infinity });
    coder.seedAgent({ name: 'fix' });
    const controller = new AbortController();
    const restart = call('restart_agent', fix, { signal: controller.signal });
    await expect.poll(() => writes().at(0)?.status).toBe(201);
    controller.abort();
    await restart;
    coder.settings.buildMs = 10;
    coder.settle();
    await expect.poll(() => transitions(writes)).toEqual(['stop', 'start']);
  });

  test('a restart says which of its builds failed', async () => {
    const { coder, call, writes } = await fleetOn(generation);
    coder.seedAgent({ name: 'fix' });
    coder.failNextBuild({ message: 'volume in use' });
    expect((await call('restart_agent', fix)).message).toMatch(/did not stop.*volume in use/);
    expect(transitions(writes)).toEqual(['stop']);
    coder.settings.quota = 0;
    expect((await call('restart_agent', fix)).message).toMatch(/It was stopped.*did not start.*quota/);
  });

  test('stopping and starting twice takes one build each', async () => {
    const { coder, call, writes } = await fleetOn(generation);
    coder.seedAgent({ name: 'fix' });
    for (const tool of ['stop_agent', 'start_agent']) {
      expect((await call(tool, fix)).status).toBe('ok');
      expect((await call(tool, fix)).message).toContain('already');
    }
    expect(transitions(writes)).toEqual(['stop', 'start']);
  });

  test('an idle agent is not interrupted, and a busy one takes input that interrupts', async () => {
    const { coder, call, writes } = await fleetOn(generation);
    coder.seedAgent({ name: 'fix' });
    coder.seedAgent({ name: 'busy', state: 'busy' });
    expect((await call('cancel_agent_task', fix)).data.interrupted).toBe(false);
    expect(writes()).toEqual([]);
    await call('send_agent_input', { agent_name: 'busy', input: 'Turn back', when_busy: 'interrupt' });
    expect((await call('wait_for_agents', { agent_names: ['busy'] })).data.agents[0].answer).toBe(
      'Done: Turn back',
    );
  });

  test('80 agents are stopped and deleted without a request each to watch them', async () => {
    const { coder, call, writes } = await fleetOn(generation, { buildMs: Infinity });
    const agent_names = coder.seedAgents(80).map(({ workspace }) => workspace.name);
    const progress = [];
    const stopping = call('stop_agent', { agent_names }, { progress: ({ done }) => progress.push(done) });
    await expect.poll(() => writes().filter(({ status }) => status).length).toBe(80);
    coder.settings.buildMs = 10;
    coder.settle();
    expect(await stopping).toMatchObject({ status: 'ok', message: 'Stopped 80 agents.' });
    expect(progress.at(-1)).toBe(80);
    expect(coder.requests.length - 80).toBeLessThan(60);
    expect(await call('delete_agent', { agent_names })).toMatchObject({
      status: 'ok',
      message: 'Deleted 80 agents.',
    });
    expect((await call('list_agents')).data.total_count).toBe(0);
  });

  test('a deletion repeated after its end says that it may have finished', async () => {
    const { coder, call } = await fleetOn(generation);
    for (const name of ['fix', 'fix2']) coder.seedAgent({ name });
    await call('delete_agent', fix);
    expect((await call('delete_agent', fix)).error).toMatchObject({
      code: 'not_found',
      message: expect.stringContaining('that has finished'),
      hint: expect.stringMatching(/^Then nothing is left to do.*fix2/),
    });
  });

  test('a dry run marks what is at risk and changes nothing', async () => {
    const { coder, call, writes } = await fleetOn(generation);
    coder.seedAgent({ name: 'busy', state: 'busy' });
    coder.seedAgent({ name: 'pushed', changes: { branch: 'b', diff: 'diff --git a/a b/a\n' } });
    const workingTree = [{ branch: 'b' }];
    coder.seedAgent({ name: 'proposed', changes: { branch: 'b', pullRequest: 7 }, workingTree });
    expect(
      (await call('delete_agent', { agent_names: ['busy', 'pushed', 'proposed', 'nobody'], dry_run: true }))
        .data.results,
    ).toMatchObject([
      { busy: true, status: 'warning' },
      { busy: false, changes_without_pull_request: generation === 'chats' ? true : null },
      generation === 'chats'
        ? { changes_without_pull_request: false, status: 'ok' }
        : { changes_without_pull_request: null, status: 'warning' },
      { error: { code: 'not_found' } },
    ]);
    expect(writes()).toEqual([]);
  });
});

test('an interrupted chat says what is still queued, or drops it', async () => {
  const { coder, call } = await fleetOn('chats', { answerMs: Infinity });
  coder.seedAgent({ name: 'fix', state: 'busy' });
  for (const input of ['second', 'third']) await call('send_agent_input', { ...fix, input });
  expect(await call('cancel_agent_task', fix)).toMatchObject({
    status: 'warning',
    data: { interrupted: true, still_queued: ['second', 'third'] },
  });
  expect((await call('cancel_agent_task', { ...fix, clear_queue: true })).data).toMatchObject({
    still_queued: [],
    dropped: ['third'],
  });
  expect((await call('get_agent_details', fix)).data.agent.status).toBe('idle');
});

test('a stop hands back the queued messages that it drops, also when its build fails', async () => {
  const { coder, call } = await fleetOn('chats');
  for (const name of ['fix', 'bad']) coder.seedAgent({ name, state: 'busy' }).chat.enqueue('Then the docs');
  expect(await call('stop_agent', fix)).toMatchObject({
    status: 'warning',
    data: { dropped: ['Then the docs'] },
  });
  coder.failNextBuild();
  expect((await call('stop_agent', { agent_name: 'bad' })).error.message).toMatch(
    /did not stop.*interrupted.*"Then the docs"/,
  );
});

test("a dry run says that a task's changes are unknown", async () => {
  const { coder, call } = await fleetOn('tasks');
  coder.seedAgent({ name: 'fix', changes: { branch: 'b' } });
  expect((await call('delete_agent', { ...fix, dry_run: true })).message).toContain('does not know');
});

test('a task whose app is hidden says how else to stop it', async () => {
  const { coder, call } = await fleetOn('tasks');
  coder.seedAgent({ name: 'fix', state: 'busy' });
  coder.inject({ kind: 'html', status: 403, path: '/apps/' });
  expect((await call('cancel_agent_task', fix)).error.hint).toContain('Path-based apps');
});

test('a dry run too large for one reply keeps the agents at risk', { timeout: 180_000 }, async () => {
  const { coder, call } = await fleetOn('chats');
  const seeds = coder.seedAgents(200, (index) => ({
    name: `${'x'.repeat(28)}-${index}`,
    state: index === 199 ? 'busy' : 'idle',
    changes: { branch: 'b', pullRequest: 7 },
    workingTree: [{ branch: 'b' }],
  }));
  const { message, data } = await call('delete_agent', {
    agent_names: seeds.map(({ workspace }) => workspace.name),
    dry_run: true,
    timeout_seconds: 170,
  });
  expect(message).toContain('too large');
  // On a busy machine some scans run out of time, which puts those agents at risk too.
  const atRisk = data.results.filter(({ status }) => status === 'warning');
  expect(data.results.slice(0, atRisk.length)).toEqual(atRisk);
  expect(atRisk.at(-1).busy).toBe(true);
});

test.each(['chats', 'tasks', 'tasks-2.27'])("a proxy's 404 is no deletion on %s", async (generation) => {
  const { coder, call } = await fleetOn(generation, { buildMs: Infinity });
  const { chat } = coder.seedAgent({ name: 'fix' });
  coder.inject({ kind: 'html', status: 404, path: /\/(chats|tasks\/me)\/[0-9a-f-]{36}$|\/tasks\/me\/fix$/ });
  expect((await call('get_agent_details', fix)).error).toMatchObject({
    code: 'unavailable',
    retryable: true,
  });
  coder.inject({ kind: 'html', status: 404, method: 'GET', path: '/workspaces/' });
  expect(await call('delete_agent', fix)).toMatchObject({ status: 'warning', data: { status: 'deleting' } });
  expect(chat?.archived).toBeFalsy();
});

test('a restart that cannot read its result does not invite another', async () => {
  const { coder, call, writes } = await fleetOn('chats', { buildMs: Infinity });
  coder.seedAgent({ name: 'fix' });
  const restart = call('restart_agent', fix);
  await expect.poll(() => writes().at(0)?.status).toBe(201);
  coder.inject({ kind: 'status', status: 500, path: '/workspace/fix' });
  coder.settings.buildMs = 10;
  coder.settle();
  expect(await restart).toMatchObject({
    status: 'warning',
    message: expect.stringMatching(/^Restarted "fix".*unknown.*500.*wait_for_agents/),
  });
});

test('a restart that cannot watch its stop does not blame the deadline', async () => {
  const { coder, call } = await fleetOn('chats', { buildMs: Infinity });
  coder.seedAgent({ name: 'fix' });
  coder.inject({ kind: 'status', status: 500, method: 'GET', path: '/workspaces/' });
  expect((await call('restart_agent', fix)).message).toMatch(/^Could not read.*500.*has not been started/);
});

test('a workspace that our chat was moved to is not deleted without force', async () => {
  const { coder, call, writes } = await fleetOn('chats');
  coder.seedAgent({ name: 'fix' }).chat.workspace = coder.seedWorkspace({ name: 'everyday' });
  expect((await call('delete_agent', { agent_name: 'everyday' })).error?.hint).toContain('force');
  expect(writes()).toEqual([]);
});

test('a dry run shows the chat that is left of a deleted workspace', async () => {
  const { coder, call, writes } = await fleetOn('chats');
  coder.seedAgent({ name: 'fix' }).workspace.build('delete');
  coder.settle();
  expect((await call('delete_agent', { ...fix, dry_run: true })).message).toContain('Would archive the chat');
  expect(writes()).toEqual([]);
});

test('a failed chat is not said to go on with its queue', async () => {
  const { coder, call } = await fleetOn('chats');
  coder.seedAgent({ name: 'fix', state: 'error' }).chat.enqueue('Next');
  expect((await call('cancel_agent_task', fix)).message).toContain('still holds 1 queued message');
});

test('queued messages that were dropped before an interrupt failed are in the error', async () => {
  const { coder, call } = await fleetOn('chats');
  coder.seedAgent({ name: 'fix', state: 'busy' }).chat.enqueue('Then the docs');
  coder.inject({ kind: 'status', status: 500, path: '/interrupt' });
  expect((await call('stop_agent', fix)).error.message).toContain('Then the docs');
});

test('an agent that was stopped in the middle of its answer has not finished', async () => {
  const { coder, call } = await fleetOn('chats');
  const { chat } = coder.seedAgent({ name: 'fix', state: 'busy', turns: 1 });
  // Coder stores what the model had written when it was interrupted.
  chat.append('assistant', [{ type: 'text', text: 'Now I will edit the' }]);
  await call('stop_agent', fix);
  expect((await call('wait_for_agents', { agent_names: ['fix'] })).message).toContain('0 of 1');
  expect((await call('list_agents', { needs_attention: true })).data.agents).toEqual([]);
});

test.each(['chats', 'tasks'])(
  'on %s, work that a stop cut off is not finished by a start',
  async (generation) => {
    const { coder, call } = await fleetOn(generation);
    const { chat } = coder.seedAgent({ name: 'fix', state: 'busy' });
    // The turn's input is then further back than a wait reads.
    for (let step = 0; step < 110; step++) chat?.step();
    for (const tool of ['stop_agent', 'start_agent']) await call(tool, fix);
    expect(await call('wait_for_agents', { agent_names: ['fix'] })).toMatchObject({
      status: 'warning',
      message: expect.stringMatching(/^0 of 1/),
      data: { done: true, agents: [{ interrupted: true }] },
    });
  },
);
