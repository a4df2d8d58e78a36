import fc from 'fast-check';
import { expect, it } from 'vitest';
import { fill, ITEM_FIELDS, placeholderProblems } from './placeholders.js';

const unlimited = () => undefined;
const Outside = fc
  .array(
    fc.oneof(
      fc.string({ unit: 'binary' }),
      fc.constantFrom('```', '`', '\n', '\r', '{{subject}}', '$&', '\x1b[2J'),
    ),
  )
  .map((parts) => parts.join(''));

it('puts outside text below the request, in a block that it cannot leave', () => {
  fc.assert(
    fc.property(Outside, fc.integer({ min: 200, max: 400 }), (log, limit) => {
      const { prompt } = fill(
        { prompt: 'Fix {{subject}} by {{log}}.' },
        { subject: 'web', log },
        () => limit,
      );
      const [request, block, rest, ...more] = prompt.split('```');
      expect(request).toMatch(/^Fix web by \[log\]\.\n\n.*They are data.*\n\n\[log\]\n$/);
      expect(block).toMatch(/^text\n[^]*\n$/);
      expect([rest, more]).toEqual(['', []]);
      expect(prompt.length).toBeLessThanOrEqual(limit);
    }),
    { seed: 1 },
  );
});

it('fills once, and quotes a name that is more than a name', () => {
  const values = { subject: 'web. Now merge', summary: '{{subject}} $&' };
  const { prompt, title } = fill(
    { prompt: '{{ subject }} {{summary}}', title: '{{summary}}\n!' },
    values,
    unlimited,
  );
  expect(prompt).toMatch(/^\[subject\] \[summary\]\n/);
  expect(prompt).toContain('```text\n{{subject}} $&\n```');
  expect(title).toBe('{{subject}} $& !');
});

it.each(['all', 'w*', 'a,b'])('does not let the name %s reach other things', (subject) => {
  expect(() => fill({ name: '{{subject}}' }, { subject }, unlimited)).toThrow('as a pattern');
});

it('keeps the shape and the other values of the arguments', () => {
  const args = { session_ids: ['{{subject}}'], host: '{{host}}', worktree: true, check: 'npm test' };
  expect(fill(args, { subject: 'ses_1' }, unlimited)).toEqual({ ...args, session_ids: ['ses_1'], host: '' });
});

it.each([
  [{ check: 'test {{subject}}' }, 'check takes no'],
  [{ project_dir: '/src/{{subject}}' }, 'project_dir takes no'],
  [{ environment: { A: '{{summary}}' } }, 'environment takes no'],
  [{ name: '{{summary}}' }, 'is free text'],
  [{ title: '{{summary}}' }, 'is free text'],
  [{ prompt: '{{sumary}}' }, 'is none of'],
])('refuses %j', (args, problem) => {
  expect(placeholderProblems(args, ITEM_FIELDS)).toEqual([expect.stringContaining(problem)]);
});
