import { execFileSync } from 'node:child_process';
import { expect, it } from 'vitest';
import { shellWord } from './shell-word.js';

it('gives a shell each word as it is', () => {
  const words = ['', 'a b', "it's", '"', '$HOME', '`id`', '~', '~/a', '*', '#', 'a\nb', '\\', '{a,b}', 'ü;'];
  const printed = execFileSync('sh', ['-c', `printf '%s\\0' ${words.map(shellWord).join(' ')}`]);
  expect(printed.toString().split('\0')).toEqual([...words, '']);
});

it('leaves a plain word bare', () => {
  expect(['ops@web:8/a.b', '--to=a,b', '=ls'].map(shellWord)).toEqual(['ops@web:8/a.b', '--to=a,b', "'=ls'"]);
});
