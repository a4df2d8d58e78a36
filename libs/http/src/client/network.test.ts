import fs from 'node:fs';
import { Settings } from '@quarterdeck/base';
import { temporaryFolder } from '@quarterdeck/testing';
import { expect, it } from 'vitest';
import { networkFrom } from './network.js';

const networkOf = (env) => networkFrom(new Settings({ program: 'p', env, findDotenv: false }));

it('takes proxies in either letter case, with or without a scheme, and an authority from a file', () => {
  const file = `${temporaryFolder()}/ca.pem`;
  fs.writeFileSync(file, 'BEGIN CERTIFICATE');
  expect(networkOf({ https_proxy: 'proxy:3128', NO_PROXY: 'a', QUARTERDECK_CA_FILE: file })).toEqual({
    httpsProxy: 'http://proxy:3128',
    noProxy: 'a',
    ca: 'BEGIN CERTIFICATE',
    maxResponseBytes: 64 << 20,
  });
});

it.each([{ HTTP_PROXY: 'a b' }, { QUARTERDECK_CA_FILE: '/' }])('refuses %j', (env) => {
  expect(() => networkOf(env)).toThrow(`${Object.keys(env)} must be`);
});
