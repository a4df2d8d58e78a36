import { sleep } from '@quarterdeck/base';
import { expect, test, vi } from 'vitest';
import { acpTurn } from '../../../test/acp-turn.js';
import { Elicitation } from '../wire/shapes.js';
import { questionsOf } from './form.js';

const form = (properties: object) => ({ message: 'Which?', requestedSchema: { type: 'object', properties } });
const choice = {
  type: 'string',
  oneOf: [{ const: 'pg', title: 'PostgreSQL', description: 'A server' }, { const: 'sqlite' }],
};
const asking = (properties: object): string => `question ${JSON.stringify(form(properties))}`;

test.each([
  [{ db: choice }, 'postgresql', { db: 'pg' }],
  [{ db: choice }, '2', { db: 'sqlite' }],
  [{ db: choice }, 'Neither', undefined],
  [{ db: choice, db_custom: { type: 'string' } }, 'Neither', { db_custom: 'Neither' }],
  [{ db: { type: 'array', items: { enum: ['a', 'b', 'c'] } } }, 'a, 3', { db: ['a', 'c'] }],
  [{ sure: { type: 'boolean' } }, ' No', { sure: false }],
  [{ port: { type: 'integer' } }, '80', { port: 80 }],
  [{ port: { type: 'integer' } }, '8.5', undefined],
  [{ name: { type: 'string' } }, 'a\nb', { name: 'a\nb' }],
  [{}, 'Go on', { answer: 'Go on' }],
])('%j takes %j as %j', (properties, answer, expected) => {
  expect(questionsOf(Elicitation.parse(form(properties))).map((each) => each.fill(answer))).toEqual([
    expected,
  ]);
});

test('each field is a question, which is asked again if the answer does not fit', async () => {
  const answers = ['Neither', '1', 'shop'];
  const ask = vi.fn(() => Promise.resolve({ status: 'answered' as const, answer: answers.shift() }));
  const { text, warnings } = await acpTurn(asking({ db: choice, name: { type: 'string' } }), { ask });
  expect([JSON.parse(text), warnings]).toEqual([
    { action: 'accept', content: { db: 'pg', name: 'shop' } },
    undefined,
  ]);
  expect(ask.mock.calls.map(([request]) => request.summary)).toEqual([
    'Which?\ndb\n1. PostgreSQL: A server\n2. sqlite\nAnswer with one of these.',
    expect.stringMatching(/^The agent cannot take that answer.\nWhich/),
    'Which?\nname',
  ]);
});

test.each([
  ['expired', [expect.stringMatching(/nobody answered in time: Which/)]],
  ['denied', undefined],
  [undefined, [expect.stringContaining('without `ask`')]],
])('a question that is %s is declined', async (status, expected) => {
  const ask = status && (() => Promise.resolve({ status, answer: null }));
  const { text, warnings } = await acpTurn(asking({ db: choice }), { ask });
  expect([text, warnings]).toEqual(['{"action":"decline"}', expected]);
});

test('a question that the agent does not wait for keeps the turn open, and its answer comes as a prompt', async () => {
  const params = { ...form({ db: choice }), _meta: { codex: { delivery: 'async' } } };
  const ask = () => sleep(300).then(() => ({ status: 'answered', answer: 'sqlite' }));
  const { text } = await acpTurn(`raw ${JSON.stringify({ id: 'q', method: 'elicitation/create', params })}`, {
    ask,
  });
  expect(text).toBe('Done.\n\nYou asked: Which?\nThe answer: sqlite');
});
