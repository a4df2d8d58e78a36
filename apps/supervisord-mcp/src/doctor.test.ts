import { Redactor, Settings } from '@quarterdeck/base';
import { withCommonSettings } from '@quarterdeck/mcp-core';
import { cleanEnvironment } from '@quarterdeck/testing';
import { expect, it } from 'vitest';
import { POOL, serve } from '../test/serve.js';
import { doctor } from './doctor.js';
import { createServices } from './services.js';
import { SETTINGS } from './settings.js';

const { daemon, until } = await serve({
  programs: POOL,
  auth: { username: 'ops', password: 'from-the-file' },
});

it('signs in by supervisord.conf, and points at a failed process', async () => {
  await until('mail', 'FATAL');
  const env = cleanEnvironment({ SUPERVISORD_CONFIG: daemon.configFile });
  const redactor = new Redactor();
  const services = createServices({
    settings: new Settings({ program: 'x', specs: withCommonSettings(Object.values(SETTINGS)), env }),
    redactor,
  });
  const checks = await doctor(services, new AbortController().signal);
  await services.hosts.close();
  expect(checks.map(({ status }) => status)).toEqual(['ok', 'ok', 'warning']);
  expect(checks[2].repair).toContain('diagnose-process site:mail');
  expect(redactor.mask('from-the-file')).toBe('[redacted]');
});
