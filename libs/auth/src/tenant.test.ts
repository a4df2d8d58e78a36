import { Settings } from '@quarterdeck/base';
import { expect, test } from 'vitest';
import { TENANT_SETTINGS } from './index.js';

const urlOf = (AUTH0_DOMAIN: string) =>
  new Settings({ program: 'test', env: { AUTH0_DOMAIN }, findDotenv: false }).require(TENANT_SETTINGS.url)
    .href;

test('a tenant is reached over https, unless it is on loopback', () => {
  expect(urlOf('tenant.invalid')).toBe('https://tenant.invalid/');
  expect(urlOf('http://127.0.0.1:9000')).toBe('http://127.0.0.1:9000/');
  for (const domain of ['http://tenant.invalid', 'two words'])
    expect(() => urlOf(domain)).toThrow('AUTH0_DOMAIN must be');
});
