import { expect, test } from 'vitest';
import { answerLosses, Answers, commonAnswers } from './answers.js';

const todo = { title: 'Müller', tags: ['a', 'b'], due: null };

function answersOf(note: 'noteValue' | 'noteFields', reply: unknown) {
  const answers = new Answers();
  answers[note]('todo', reply);
  return answers;
}

test.each([
  [{ ...todo, more: 1 }, []],
  [undefined, ['todo is gone']],
  [{ ...todo, due: undefined }, ['todo.due is gone']],
  [{ ...todo, due: '' }, ['todo.due is "", not null']],
  [{ ...todo, title: '[redacted]' }, ['todo.title is "[redacted]", not "Müller"']],
  [{ ...todo, tags: ['a'] }, ['todo.tags has 1 items, not 2']],
  [{ ...todo, tags: ['a', 'c'] }, ['todo.tags[1] is "c", not "b"']],
])('stored data that comes back as %j loses %j', (now, losses) => {
  expect(answerLosses(answersOf('noteValue', todo), answersOf('noteValue', now))).toEqual(losses);
});

test.each([
  [{ title: 'Other', tags: ['c'], due: 'today', more: 1 }, []],
  [{ ...todo, due: undefined }, ['todo .due is gone']],
  [{ ...todo, title: null }, ['todo .title: string is gone']],
  [{ ...todo, tags: [1] }, ['todo .tags[]: string is gone']],
])('a reply that becomes %j loses %j', (now, losses) => {
  expect(answerLosses(answersOf('noteFields', todo), answersOf('noteFields', now))).toEqual(losses);
});

test('a recording leaves out only what differs between two readings', () => {
  const reading = (time, fields) => ({ values: { runs: [{ id: 1, time }] }, fields: { reply: fields } });
  expect(commonAnswers(reading(1, ['.a', '.b']), reading(2, ['.a']))).toStrictEqual({
    values: { runs: [{ id: 1 }] },
    fields: { reply: ['.a'] },
  });
  const [first, second] = [['a'], ['b']].map((ids) => answersOf('noteValue', ids));
  expect(() => commonAnswers(first, second)).toThrow('differ in a list');
});
