import { execFile } from 'node:child_process';
import { promisify } from 'node:util';
import { startSimulator } from '@quarterdeck/coder-simulator';
import { startBin, startSupervisord, temporaryFolder } from '@quarterdeck/testing';
import { afterAll, beforeAll, describe, expect, test } from 'vitest';
import { SERVERS } from '../src/servers.js';

// Only this alpha knows 2026-07-28, and it needs a newer Node than we do.
const PACKAGES = ['node@24.21.0', '@modelcontextprotocol/conformance@0.2.0-alpha.12'];

/** The others call the suite's own fixture tools, prompts and resources. */
const SCENARIOS = {
  '2025-11-25': [
    'server-initialize',
    'ping',
    'tools-list',
    'prompts-list',
    'dns-rebinding-protection',
    'server-sse-multiple-streams',
  ],
  '2026-07-28': [
    'tools-list',
    'prompts-list',
    'http-header-validation',
    'dns-rebinding-protection',
    'server-sse-multiple-streams',
    'server-stateless',
    'caching',
  ],
};

let suite;
let backends;
beforeAll(async () => {
  const folder = temporaryFolder();
  await promisify(execFile)('npm', ['install', '--prefix', folder, '--no-audit', ...PACKAGES]);
  suite = [`${folder}/node_modules/.bin/node`, `${folder}/node_modules/.bin/conformance`];
  backends = await Promise.all([
    startSimulator(),
    startSupervisord({ programs: '[program:web]\ncommand=sleep 3600' }),
  ]);
}, 600_000);
afterAll(() => backends[0].close().then(backends[1].stop));

describe.each(SERVERS)('%s', (name) => {
  let server;
  beforeAll(() => {
    const [coder, daemon] = backends;
    server = startBin(name, ['--http', '--port', '0', '--no-auth'], {
      ...daemon.env,
      CODER_URL: coder.url,
      CODER_SESSION_TOKEN: coder.token,
      AGENT_ORCHESTRATOR_IDLE_SECONDS: '1',
    });
  });
  afterAll(() => server.stop());

  const cases = Object.entries(SCENARIOS).flatMap(([revision, scenarios]) =>
    scenarios.map((scenario) => [revision, scenario]),
  );
  test.each(cases)('%s %s', async (revision, scenario) => {
    const { url } = await server.logLine('listening');
    const args = [
      suite[1],
      'server',
      '--url',
      url,
      '--spec-version',
      revision,
      '--scenario',
      scenario,
      '--verbose',
    ];
    const output = await new Promise((resolve) =>
      execFile(suite[0], args, { cwd: temporaryFolder() }, (_, stdout, stderr) => resolve(stdout + stderr)),
    );
    (await import('node:fs')).writeFileSync(`/tmp/conf-${name}-${revision}-${scenario}.txt`, output);
    expect(output).toMatch(/ 0 failed/);
  });
});
