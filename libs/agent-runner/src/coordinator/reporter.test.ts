import { ClaimedRun, type JsonObject } from '@quarterdeck/coordinator-protocol';
import { expect, test } from 'vitest';
import { contextOf } from '../../test/support.js';
import { RunRedactor } from '../turn/run-redactor.js';
import type { CoordinatorApi } from './api.js';
import { Reporter } from './reporter.js';

test('a flood of events is bounded in number and size, and the transcript says so', async () => {
  const sent: JsonObject[] = [];
  const api = {
    isOurs: true,
    deliver: (_: string, body: JsonObject) => Promise.resolve(void sent.push(body)),
  };
  const run = ClaimedRun.parse({
    run_id: 'r',
    session_id: 's',
    type: 'start_session',
    status: 'claimed',
    created_at: '',
  });
  const { redactor, logger } = contextOf();
  const reporter = new Reporter(
    run,
    api as unknown as CoordinatorApi,
    new RunRedactor(redactor, 'qdr_token'),
    logger,
    new AbortController().signal,
  );
  reporter.emit({ event_type: 'post_tool', tool_output: 'x'.repeat(60_000) });
  for (let count = 1; count < 5003; count++) reporter.emit({ event_type: 'message' });
  await reporter.end({ status: 'completed' });
  expect(sent).toHaveLength(5002);
  expect(String(sent[0]?.tool_output).slice(49_998)).toBe('x…\n[cut from 60000 characters]');
  expect(JSON.stringify(sent.at(-2))).toContain('3 events were left out');
});
