import fc from 'fast-check';
import { expect, test } from 'vitest';
import { drawTree } from './session-tree.js';

const row = (session_id, parent_session_id, fields = {}) => ({
  session_id,
  parent_session_id,
  status: 'finished',
  agent_name: null,
  ...fields,
});

test('draws children under their parents, with state, time and tokens', () => {
  const rows = [
    row('orphan', 'elsewhere', { status: 'failed', status_reason: 'Two\nlines' }),
    row('second', 'root', { duration_ms: 59_990 }),
    row('leaf', 'first', { duration_ms: 61_000, input_tokens: 0, output_tokens: 7 }),
    row('first', 'root'),
    row('root', null, {
      agent_name: 'lead',
      duration_ms: 3_725_000,
      input_tokens: 12_300,
      output_tokens: 1500,
    }),
  ];
  expect(drawTree(rows).split('\n')).toEqual([
    'SESSION     AGENT  STATE     TIME   TOKENS IN/OUT  NOTE',
    'orphan      -      failed    -      -              Two lines',
    'root        lead   finished  1h02m  12K/1.5K',
    '├─ first    -      finished  -      -',
    '│  └─ leaf  -      finished  1m01s  0/7',
    '└─ second   -      finished  59.9s  -',
  ]);
  expect(drawTree([])).toBe('');
});

test('draws each session once, however the parent links run', () => {
  fc.assert(
    fc.property(fc.array(fc.nat(12), { minLength: 1, maxLength: 10 }), (parents) => {
      const rows = parents.map((parent, index) => row(`ses_${index}`, `ses_${parent}`));
      expect(
        drawTree(rows)
          .match(/ses_\d+/g)
          .sort(),
      ).toEqual(rows.map((each) => each.session_id));
    }),
    { seed: 1, numRuns: 200 },
  );
});
