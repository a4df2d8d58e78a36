import { Blueprint } from '@quarterdeck/coordinator-protocol';
import { expect, test } from 'vitest';
import { mcpServersOf } from './mcp-servers.js';
import { templatesOf } from './placeholders.js';

const facade = { url: 'http://127.0.0.1:4000/mcp', sessionId: 'ses_$&', token: 'qdr_secret' };
const serversOf = (mcp_servers: object): unknown =>
  mcpServersOf(templatesOf(Blueprint.parse({ name: 'a', mcp_servers })), facade);

test.each(['${runner.orchestrator_mcp_url}', '${AGENT_ORCHESTRATOR_MCP_URL}'])(
  '%s gets the identity',
  (url) => {
    const config = { 'X-Agent-Tags': 'a', authorization: 'other', 'x-agent-session-id': 'ses_other' };
    const headers = {
      'X-Agent-Tags': 'a',
      'X-Agent-Session-Id': 'ses_$&',
      Authorization: 'Bearer qdr_secret',
    };
    expect(serversOf({ o: { url, config } })).toEqual([{ name: 'o', url: facade.url, headers }]);
  },
);

test.each([
  'http://127.0.0.1:4000/mcp',
  '${runner.orchestrator_mcp_url}/other',
  'http://127.0.0.1:40001/mcp',
  'http://127.0.0.1:4000@example.com/mcp',
  'https://example.com/?via=${runner.orchestrator_mcp_url}',
])('%s gets no token', (url) => {
  expect(JSON.stringify(serversOf({ orchestrator: { url } }))).not.toContain('qdr_');
});

test('values become text, and unknown placeholders stay', () => {
  expect(
    serversOf({
      web: {
        url: 'https://example.com',
        headers: { A: '${AGENT_SESSION_ID}' },
        config: { B: { c: 1 }, D: null },
      },
      local: { command: 'tool', args: ['${runner.other}', 2], env: { E: true } },
    }),
  ).toEqual([
    { name: 'web', url: 'https://example.com', headers: { A: 'ses_$&', B: '{"c":1}' } },
    { name: 'local', command: 'tool', args: ['${runner.other}', '2'], env: { E: 'true' } },
  ]);
});

test('an entry without an address is named', () => {
  expect(() => serversOf({ docs: { url: '${env.DOCS}' } })).toThrow('"docs" has no usable url');
});
