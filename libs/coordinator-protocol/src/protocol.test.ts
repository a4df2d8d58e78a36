import { MAX_VALUE_DEPTH, Settings } from '@quarterdeck/base';
import { describe, expect, test } from 'vitest';
import {
  Blueprint,
  COORDINATOR_TOKEN_SETTING,
  CoordinatorError,
  EventRequest,
  newId,
  PollReply,
  Registration,
  Run,
  RunReport,
  RunRequest,
  SessionEvent,
  SessionWait,
} from './index.js';

const nested = (levels: number): object => (levels === 1 ? {} : { a: nested(levels - 1) });
const start = { type: 'start_session', parameters: {} };
const run = { ...start, run_id: 'r', session_id: 's', status: 'pending', created_at: 'now' };
const event = { event_type: 'message', session_id: 's', timestamp: 'now' };
const runner = { hostname: 'h', project_dir: '/p', executor_profile: 'default' };
const agent = { name: 'a', command: 'true' };

describe('a request takes a free-form value up to the limit, and names one beyond it', () => {
  test.each([
    ['parameters', RunRequest, (parameters) => ({ ...start, parameters })],
    ['scope', RunRequest, (scope) => ({ ...start, scope })],
    ['result.result_data', RunReport, (result_data) => ({ result: { result_data } })],
    ['tool_input', EventRequest, (tool_input) => ({ ...event, tool_input })],
    ['tool_output', EventRequest, (tool_output) => ({ ...event, tool_output })],
    ['result_data', EventRequest, (result_data) => ({ ...event, result_data })],
    ['content', EventRequest, ({ a }) => ({ ...event, content: [a] })],
    ['executor', Registration, (executor) => ({ ...runner, executor })],
    [
      'agents.0.parameters_schema',
      Registration,
      (parameters_schema) => ({ ...runner, agents: [{ ...agent, parameters_schema }] }),
    ],
    [
      'agents.0.output_schema',
      Registration,
      (output_schema) => ({ ...runner, agents: [{ ...agent, output_schema }] }),
    ],
  ])('%s', (field, schema, bodyWith) => {
    const deepest = bodyWith(nested(MAX_VALUE_DEPTH));
    expect(schema.parse(deepest)).toMatchObject(deepest);
    const { issues } = schema.safeParse(bodyWith(nested(MAX_VALUE_DEPTH + 1))).error;
    expect(issues.map(({ path, message }) => `${path.join('.')}: ${message}`)).toEqual([
      `${field}: The value is nested more than 100 levels deep`,
    ]);
  });
});

test('a reply may hold a deeper value than a request', () => {
  const deep = nested(150);
  const reply = { ...run, parameters: deep, result: { result_data: deep } };
  expect(Run.parse(reply)).toMatchObject(reply);
  expect(SessionEvent.parse({ ...event, tool_input: deep }).tool_input).toEqual(deep);
});

test('what a coordinator leaves out gets its default', () => {
  expect(PollReply.parse({ run }).run).toMatchObject({ error: null, execution_mode: 'sync' });
  expect(EventRequest.parse(event)).toMatchObject({ tool_input: null, content: null, result_data: null });
  expect(Blueprint.parse({ name: 'a', permissions: {} })).toMatchObject({
    type: 'autonomous',
    status: 'active',
    permissions: { read: true, edit: true, mcp: true, commands: [] },
  });
  expect(SessionWait.parse({ session_ids: ['s'], timeout_seconds: 0 }).mode).toBe('all');
});

test('an error needs one of our codes', () => {
  const accepts = (code: string) => CoordinatorError.safeParse({ code, message: 'm', hint: 'h' }).success;
  expect([accepts('conflict'), accepts('teapot')]).toEqual([true, false]);
});

test('new ids have the wire format, and differ', () => {
  expect(newId('run')).toMatch(/^run_[0-9a-f]{12}$/);
  expect(newId('ses')).not.toBe(newId('ses'));
});

test('the token counts as a secret', () => {
  const env = { AGENT_ORCHESTRATOR_TOKEN: 'shared-token' };
  const settings = new Settings({
    program: 'test',
    specs: [COORDINATOR_TOKEN_SETTING],
    env,
    findDotenv: false,
  });
  expect(settings.secrets()).toEqual(['shared-token']);
});
