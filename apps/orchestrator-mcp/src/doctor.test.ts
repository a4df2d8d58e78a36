import { CoordinatorClient } from '@quarterdeck/coordinator-client';
import { http, HttpResponse } from 'msw';
import { expect, onTestFinished, test } from 'vitest';
import { startCoordinator } from '../test/coordinator.js';
import { doctor } from './doctor.js';
import { fixedSource } from './services.js';

test('checks the coordinator, its blueprints and its runners', async () => {
  const backend = await startCoordinator();
  const coordinator = new CoordinatorClient({ url: backend.url, timeoutMs: 20_000 });
  onTestFinished(() => coordinator.close().then(backend.close));
  const check = () => doctor(fixedSource(coordinator), new AbortController().signal);
  expect((await check()).map(({ detail }) => detail)).toEqual([
    `${backend.url} is healthy`,
    '3 active blueprints',
    '1 live runner',
  ]);

  backend.runners[0].status = 'stale';
  backend.use(
    http.get('*/agents', () => HttpResponse.json({ detail: 'No capability "x"' }, { status: 422 })),
  );
  expect(await check()).toMatchObject([
    { status: 'ok' },
    { status: 'error', detail: expect.stringContaining('capability') },
    { status: 'warning', repair: expect.stringContaining('Start a runner') },
  ]);
});
