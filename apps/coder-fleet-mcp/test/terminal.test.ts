import { seedDemoFleet, startSimulator } from '@quarterdeck/coder-simulator';
import { openCommandLine } from '@quarterdeck/contract-suite';
import { afterAll, expect, it } from 'vitest';
import { server } from '../src/server.js';

const LONG_NAME = 'a-name-that-is-32-characters-wid';
const coder = await startSimulator({ buildMs: 10, answerMs: 10 });
afterAll(() => coder.close());
seedDemoFleet(coder);
coder.seedAgent({ name: LONG_NAME, prompt: 'Work', answer: 'Please call list_agents again.\nThanks.' });
const { onTerminal, piped } = openCommandLine(server, {
  CODER_URL: coder.url,
  CODER_SESSION_TOKEN: coder.token,
});

it.each([
  ['list', /^fix-login +idle +open +Opened a pull request/m],
  ['list', new RegExp(`^${LONG_NAME} +idle +- +.*Please`, 'm')],
  ['list-agent-projects', /^Data Pipeline .* dataset /m],
  ['list-agent-roles data-pipeline', /^Analyst +yes[^]*^dataset +string +yes/m],
  ['show-agent-task-history fix-login', /^\w{3} \d+ \d\d:\d\d +prompt +Fix the redirect/m],
  ['get-agent-details upgrade-deps', /^ {4}Error: terraform apply/m],
  ['get-agent-changes fix-login', /^branch +fix-login[^]*^\+redirect\(returnTo\);$/m],
  [`wait-for-agents fix-login,${LONG_NAME}`, /^ {2}Please call list_agents again.\n {2}Thanks.$/m],
  [
    'cancel-agent-task fix-login review-api',
    /^"fix-login" was not working.\n"review-api" was not working.\n$/,
  ],
])('shows `%s` within 80 columns', async (line, shape) => {
  const { status, stdout, lines } = await onTerminal(line);
  expect([status, stdout]).toEqual([0, expect.stringMatching(shape)]);
  expect(lines.filter(({ length }) => length > 80)).toEqual([]);
});

it('stops several agents, a line each, and says which failed', async () => {
  expect((await onTerminal('stop-agent review-api nightly-report')).lines).toEqual([
    'Stopped "review-api".',
    '"nightly-report" was stopped already.',
  ]);
  const { status, stdout } = await piped('stop-agent --agent-names nightly-report,nope --json');
  expect([status, JSON.parse(stdout).data.results]).toMatchObject([
    1,
    [{ success: true }, { success: false }],
  ]);
  expect((await onTerminal('stop-agent add-search nope')).stdout).toContain('Its work was interrupted.');
});

it('keeps the released shape in a pipe', async () => {
  expect((await piped('stop-agent nightly-report')).stdout).toBe(
    '"nightly-report" was stopped already.\nagent_name: nightly-report\nstatus: stopped\n',
  );
  expect((await piped('list-agents --name-pattern nightly-*')).stdout.replace(/\S+Z/g, 'T'.repeat(24)))
    .toBe(`1 agent: 1 stopped. 1 has work to review: pass needs_attention.
counts:
  stopped: 1
needs_attention: none
agents:
name            status   status_reason              project        role     last_task                                          created_at                status_since
nightly-report  stopped  The workspace is stopped.  Data Pipeline  Analyst  Finished the task: Done: Build the nightly report  ${'T'.repeat(24)}  ${'T'.repeat(24)}
total_count: 1
`);
});

it('spells out a mark that would turn a line of a diff around', async () => {
  coder.seedAgent({ name: 'turned', workingTree: [{ diff: 'diff --git a/a b/a\n+x\u202ey\n' }] });
  expect((await onTerminal('get-agent-changes turned')).stdout).toMatch(/UNCOMMITTED[^]*\+x\\u202ey/);
});
