import { expect, test } from 'vitest';
import { resolveParameters } from './parameters.js';

const declared = [
  { name: 'dataset', display_name: 'Data Set', type: 'string', required: true },
  {
    name: 'region',
    type: 'string',
    default_value: 'eu',
    options: [{ value: 'eu' }, { name: 'America', value: 'us' }],
  },
  { name: 'cpus', type: 'number', default_value: '2', validation_min: 1, validation_max: 8 },
  { name: 'gpu', type: 'bool', default_value: 'false' },
  { name: 'tags', type: 'list(string)' },
].map((parameter) => ({ options: [], ...parameter }));
const role = { name: 'Analyst', parameters: new Map([['dataset', 'sales']]) };
const resolve = (given, more) => resolveParameters(given, { declared, kind: 'chat', ...more });

test('takes names and choices in any case, and values of any type', () => {
  const { parameters, isUsualSize } = resolve({
    'data set': ' a "b" ',
    REGION: 'america',
    cpus: 4,
    gpu: 'True',
    tags: ['x'],
  });
  expect(parameters.map(({ name, value }) => `${name}=${value}`)).toEqual([
    'dataset= a "b" ',
    'region=us',
    'cpus=4',
    'gpu=true',
    'tags=["x"]',
  ]);
  expect(isUsualSize).toBe(false);
});

test('a role can supply what is required', () => {
  expect(resolve({}, { role, kind: 'task' })).toEqual({ parameters: [], isUsualSize: true });
});

test.each([
  [{}, {}, 'requires the parameters: dataset'],
  [{ datset: 'a' }, {}, 'No parameter is named'],
  [{ region: 'asia' }, { role }, 'one of eu, us'],
  [{ cpus: 'many' }, { role }, 'a number'],
  [{ cpus: 0 }, { role }, 'at least 1'],
  [{ cpus: 9 }, { role }, 'at most 8'],
  [{ gpu: 'yes' }, { role }, 'true or false'],
  [{ dataset: 'other' }, { role }, 'sets "dataset" itself'],
  [{ dataset: 'a' }, { kind: 'task' }, 'a task takes no parameters'],
])('refuses %j', (given, more, words) => {
  expect(() => resolve(given, more)).toThrow(words);
});
