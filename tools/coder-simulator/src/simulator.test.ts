import { expect, onTestFinished, test } from 'vitest';
import { startSimulator } from './index.js';

test('serves a seeded fleet', async () => {
  const sim = await startSimulator({ generation: 'both' });
  onTestFinished(sim.close);
  sim.seedAgents(2, (index) => ({ kind: index ? 'chat' : 'task' }));
  for (const path of [
    '/api/v2/chats',
    '/api/v2/tasks',
    '/api/v2/workspaces?q=owner:me',
    '/@dev/agent-1.main/apps/ccw/status',
  ]) {
    expect(
      (await fetch(sim.url + path, { headers: { 'coder-session-token': sim.token } })).status,
      path,
    ).toBe(200);
  }
});
