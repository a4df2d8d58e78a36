import fs from 'node:fs';
import { startSimulator, WORKSPACE_SECRET } from '@quarterdeck/coder-simulator';
import { openServer } from '@quarterdeck/contract-suite';
import { temporaryFolder } from '@quarterdeck/testing';
import { expect, onTestFinished, test } from 'vitest';
import { server } from '../src/server.js';
import { startRecorder } from './recorder.js';
import { lifeOfAnAgent } from './scenario.js';

test.each(['chats', 'tasks'])('a recording on %s has the states and nothing private', async (generation) => {
  const coder = await startSimulator({ generation, buildMs: 10, answerMs: 10 });
  const { workspace } = coder.seedAgent({ name: 'private-plan', prompt: 'private words' });
  const file = `${temporaryFolder()}/recording.jsonl`;
  const recorder = await startRecorder({ url: coder.url, file });
  const { call, close } = openServer(server, { CODER_URL: recorder.url, CODER_SESSION_TOKEN: coder.token });
  onTestFinished(() => close().then(recorder.close).then(coder.close));
  await lifeOfAnAgent(call);
  const recording = fs.readFileSync(file, 'utf8');
  expect(recording).toContain('"lifecycle_state":"ready"');
  if (generation === 'chats') expect(recording).toContain('/stream/git","socket":"message"');
  for (const secret of [coder.token, WORKSPACE_SECRET, 'SERVICE_TOKEN', workspace.id])
    expect(recording).not.toContain(secret);
  expect(recording).not.toMatch(/private|fix-login|\bdev\b/i);
});
