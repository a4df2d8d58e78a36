import { execFile } from 'node:child_process';
import fs from 'node:fs';
import path from 'node:path';
import { promisify } from 'node:util';
import { packageInfo } from '@quarterdeck/base';
import { cleanEnvironment, temporaryFolder } from '@quarterdeck/testing';
import { expect, test } from 'vitest';

const PROGRAM = `
import { type OrchestratorOptions, OrchestratorServer } from 'quarterdeck/orchestrator';
const options: OrchestratorOptions = { log: { write() {} } };
const facade = new OrchestratorServer(options);
const port: number = await facade.start();
// @ts-expect-error The address is a string.
const url: number = facade.url;
const { status } = await fetch(new URL('/health', facade.url));
await facade.stop();
console.log(JSON.stringify({ status, hasPort: String(url).includes(String(port)), hasToken: facade.token.length > 20 }));
`;

test('a project with only the package installed compiles against it, runs and exits by itself', async () => {
  const { root } = packageInfo();
  const cwd = temporaryFolder();
  for (const file of ['package.json', 'dist/orchestrator-mcp']) {
    fs.cpSync(path.join(root, file), path.join(cwd, 'node_modules/quarterdeck', file), { recursive: true });
  }
  fs.writeFileSync(path.join(cwd, 'main.mts'), PROGRAM);
  const node = (...args) => promisify(execFile)(process.execPath, args, { cwd, env: cleanEnvironment() });
  await node(
    path.join(root, 'node_modules/typescript/bin/tsc'),
    '--strict',
    '--module',
    'nodenext',
    '--skipDefaultLibCheck',
    'main.mts',
  );
  expect(JSON.parse((await node('main.mjs')).stdout)).toEqual({ status: 200, hasPort: true, hasToken: true });
});
