import { expect, it } from 'vitest';
import { formatReport } from './report.js';

const message = '6 agents: 2 idle, 1 busy, 1 disconnected, 1 stopped, 1 failed. 2 need attention.';
const rows = [
  {
    name: 'coder-fleet-mcp',
    url: 'http://127.0.0.1:33919/mcp',
    backend: { address: 'http://127.0.0.1:35691', origin: 'simulated' },
    tool: 'list_agents',
    status: 'ok',
    message,
  },
  { name: 'quarterdeck-assistant', status: 'error', message: 'It ended.', error: { hint: 'Free the port.' } },
];
const report = (stdout) => formatReport(rows, 'Ctrl+C stops everything.', { stdout, env: { NO_COLOR: '1' } });

it.each([80, 120])('fits a terminal of %i columns, and loses nothing', (columns) => {
  const text = report({ isTTY: true, columns });
  expect(text.split('\n').filter(({ length }) => length > columns)).toEqual([]);
  for (const fact of [rows[0].url, 'simulated Coder', `list_agents: ${message}`, 'It ended. Free the port.'])
    expect(text.replace(/\s+/g, ' ')).toContain(fact);
});

it('keeps every column in a pipe', () => {
  expect(report({})).toMatch(
    /^SERVER +ADDRESS +BACKEND +STATUS +RESULT\ncoder-fleet-mcp .* ok +list_agents: 6/,
  );
});
