import { expect, test } from 'vitest';
import { openFacade } from '../../../test/facade.js';

async function openFamily() {
  const facade = await openFacade();
  const root = await facade.queue();
  const child = await facade.queue({ 'x-agent-session-id': root });
  const grandchild = await facade.queue({ 'x-agent-session-id': child });
  const stranger = await facade.queue();
  const stop = (session_id, args = {}, headers = {}) =>
    facade.call('stop_agent_session', { session_id, ...args }, headers);
  const states = () => [root, child, grandchild, stranger].map((id) => facade.coordinator.runOf(id).status);
  return { ...facade, root, child, grandchild, stranger, stop, states };
}

test('stops the descendants too, even below one that has finished, and may be repeated', async () => {
  const { coordinator, root, child, stop, states } = await openFamily();
  coordinator.complete(child, 'Done');
  expect(await stop(root)).toMatchObject({ message: 'Stopped 2 sessions.', data: { status: 'stopped' } });
  expect(states()).toEqual(['stopped', 'completed', 'stopped', 'pending']);
  expect(await stop(root)).toMatchObject({ status: 'ok', data: { status: 'stopped', sessions: [] } });
});

test('can leave the descendants at work', async () => {
  const { root, stop, states } = await openFamily();
  await stop(root, { descendants: false });
  expect(states()).toEqual(['stopped', 'pending', 'pending', 'pending']);
});

test("stops the parent that a stopped child's callback resumes", async () => {
  const { coordinator, root, child, stop, states } = await openFamily();
  coordinator.complete(root, 'Delegated');
  coordinator.onStop = (id) => {
    if (id !== child) return;
    const callback = { ...coordinator.runOf(root), run_id: 'run_callback', type: 'resume_session' };
    coordinator.runs.set('run_callback', { ...callback, status: 'pending', created_at: coordinator.now() });
  };
  expect((await stop(root)).message).toBe('Stopped 3 sessions.');
  expect(states()).toEqual(['stopped', 'stopped', 'stopped', 'pending']);
});

test('does not call a session stopped while its agent still runs', async () => {
  const { coordinator, stranger, stop } = await openFamily();
  coordinator.begin(stranger);
  expect(await stop(stranger, { timeout_seconds: 1 })).toMatchObject({
    status: 'warning',
    data: { status: 'stopping' },
  });
});

test('an agent stops only its descendants', async () => {
  const { root, child, grandchild, stranger, stop, states } = await openFamily();
  for (const id of [root, child, stranger])
    expect((await stop(id, {}, { 'x-agent-session-id': child })).error.code).toBe('forbidden');
  expect((await stop('ses_gone')).error.code).toBe('not_found');
  await stop(grandchild, {}, { 'x-agent-session-id': root });
  expect(states()).toEqual(['pending', 'pending', 'stopped', 'pending']);
});

test("waits for an idle session's process to end", async () => {
  const { coordinator, call, queue } = await openFacade();
  const session_id = await queue();
  coordinator.complete(session_id, 'Done', 'idle');
  const endProcess = () => (coordinator.sessions.get(session_id).status = 'finished');
  expect(await call('stop_agent_session', { session_id }, {}, endProcess)).toMatchObject({
    status: 'ok',
    data: { status: 'finished' },
  });
});
