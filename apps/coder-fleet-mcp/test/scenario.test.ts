import { GENERATIONS, WORKSPACE_SECRET } from '@quarterdeck/coder-simulator';
import { describe, expect, test } from 'vitest';
import { fleetOn } from './fleet.js';
import { lifeOfAnAgent } from './scenario.js';

/** As a real agent would, it stays busy on a long command until it is interrupted. */
async function runScenario({ expect, onTestFinished }, generation, beforeEachCall = () => {}) {
  const fleet = await fleetOn(generation, {}, { LOG_LEVEL: 'trace' }, onTestFinished);
  const interruptions = [];
  await lifeOfAnAgent(async (tool, args) => {
    fleet.coder.settings.answerMs = args.input?.includes('sleep') ? Infinity : 10;
    beforeEachCall(fleet.coder, tool);
    const answer = await fleet.call(tool, args);
    if (tool === 'cancel_agent_task') interruptions.push(answer.data.interrupted);
    return answer;
  });
  expect(interruptions).toEqual([true]);
  expect(fleet.logs.join()).not.toContain(WORKSPACE_SECRET);
  // Whether the second agent is still working when it is deleted depends on timing.
  return fleet.writes().filter(({ status, path }) => status !== 429 && !path.endsWith('/interrupt')).length;
}

// Two creations, three inputs, four builds and two deletions. A chat is also created and archived. A task gets
// an Escape and, from 2.28, a deletion of its own.
function writesOn(generation) {
  if (GENERATIONS[generation].chats.length > 0) return 15;
  return generation === 'tasks-2.27' ? 12 : 14;
}

test.concurrent.for(Object.keys(GENERATIONS))('the scenario passes on %s', async (generation, context) => {
  context.expect(await runScenario(context, generation)).toBe(writesOn(generation));
});

/** The transport retries these alike, so the calls of one scenario meet them in turn. */
const FAILED_READS = ['rate-limit', 'unavailable', 'drop-before', 'html'];

const FAULTS = [
  { kind: FAILED_READS, method: 'GET' },
  { kind: 'rate-limit', method: 'POST' },
  {
    kind: 'unknown-enum',
    fields: ['health', 'lifecycle_state', 'log_level', 'form_type', 'client_type', 'agent_type'],
    times: Infinity,
  },
  { kind: 'unknown-enum', times: 3, only: 'wait_for_agents' },
  {
    kind: 'missing-fields',
    fields: [
      'count',
      'job',
      'updated_at',
      'last_turn_summary',
      'title',
      'queued_messages',
      'description',
      'outdated',
    ],
    times: Infinity,
  },
];

describe.each(['chats', 'tasks'])('on %s', (generation) => {
  test.concurrent.for(FAULTS)(
    'the scenario passes, with no write more, under %j',
    async ({ only, kind, ...fault }, context) => {
      const kinds = [kind].flat();
      let calls = 0;
      const writes = await runScenario(context, generation, (coder, tool) => {
        coder.clearFaults();
        if (tool === (only ?? tool)) coder.inject({ ...fault, kind: kinds[calls++ % kinds.length] });
      });
      context.expect(writes).toBe(writesOn(generation));
    },
  );

  const busy = { agent_name: 'busy' };
  describe.each(['unavailable', 'html', 'drop-before', 'drop-after'])('a write that meets %s', (kind) => {
    test.each([
      ['create_agent_task', { name: 'other', project: 'web-app', task: 'Go' }],
      ['send_agent_input', { ...busy, input: 'Go' }],
      ['cancel_agent_task', busy],
      ['stop_agent', busy],
      ['start_agent', { agent_name: 'stopped' }],
      ['restart_agent', busy],
      ['delete_agent', busy],
    ])('in %s is reported and not sent again', async (tool, args) => {
      const { coder, call, writes } = await fleetOn(generation);
      for (const state of ['busy', 'stopped']) coder.seedAgent({ name: state, state });
      for (const method of ['POST', 'DELETE']) coder.inject({ kind, method, path: /^(?!.*authcheck)/ });
      expect((await call(tool, args)).error).toMatchObject({ code: 'unavailable', retryable: false });
      expect(writes()).toHaveLength(1);
    });
  });
});
