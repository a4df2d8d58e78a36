import { execFile } from 'node:child_process';
import fs from 'node:fs';
import { promisify } from 'node:util';
import { startSimulator } from '@quarterdeck/coder-simulator';
import { startBin, startSupervisord, temporaryFolder } from '@quarterdeck/testing';
import { afterAll, beforeAll, describe, expect, test } from 'vitest';
import { SERVERS } from '../src/servers.js';

// Only this alpha knows 2026-07-28, and it needs a newer Node than we do.
const PACKAGE = '@modelcontextprotocol/conformance@0.2.0-alpha.12';

const IN_BOTH = [
  'tools-list',
  'prompts-list',
  'resources-list',
  'completion-complete',
  'dns-rebinding-protection',
  'server-sse-multiple-streams',
];

/** The others call the suite's own fixture tools, prompts and resources, or need a capability that we do not declare. */
const SCENARIOS = {
  '2025-11-25': [...IN_BOTH, 'server-initialize', 'server-session-lifecycle', 'ping'],
  '2026-07-28': [
    ...IN_BOTH,
    'http-header-validation',
    'server-stateless',
    'caching',
    'sep-2164-resource-not-found',
    'input-required-result-unsupported-methods',
  ],
};

/** Four checks of `server-stateless` say this of any server without the suite's own tools. */
const NEEDS_FIXTURE = /^Not testable: server does not list the diagnostic tool/;

let suite;
let backends;
beforeAll(async () => {
  const folder = temporaryFolder();
  await promisify(execFile)('npm', ['install', '--prefix', folder, '--no-audit', PACKAGE]);
  suite = [`${process.env.NODE_24_BIN}/node`, `${folder}/node_modules/.bin/conformance`];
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
    const folder = temporaryFolder();
    const args = [
      suite[1],
      'server',
      '--url',
      url,
      '--spec-version',
      revision,
      '--scenario',
      scenario,
      '--output-dir',
      folder,
    ];
    const output = await new Promise((resolve) =>
      execFile(suite[0], args, { cwd: temporaryFolder() }, (_, stdout, stderr) => resolve(stdout + stderr)),
    );
    const file = fs.readdirSync(folder, { recursive: true }).find((name) => name.endsWith('checks.json'));
    const checks = file ? JSON.parse(fs.readFileSync(`${folder}/${file}`, 'utf8')) : [];
    expect(
      checks.map(({ status }) => status),
      output,
    ).toContain('SUCCESS');
    expect(
      checks.filter(
        ({ status, errorMessage }) => /FAILURE|WARNING/.test(status) && !NEEDS_FIXTURE.test(errorMessage),
      ),
    ).toEqual([]);
  });
});
